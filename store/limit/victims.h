#pragma once

#include <vector>

#include "store/run/workspace.h"

namespace mayfly::store {

/// Chooses the keys to evict, from samples in which every key of every partition has the same
/// chance. The best candidates that were passed over are kept for later choices.
class Victims {
 public:
  /// Notes how the keys are spread. Call before a run of `next`, which commands may not interrupt.
  void survey(Store& store);
  /// Of the keys that the policy may give up, at the last survey.
  std::size_t count() const { return sources_.empty() ? 0 : sources_.back().running_total; }
  /// Whether those take at least `bytes` together. It looks at no more keys than that many hold.
  bool amount_to(const Workspace& workspace, std::size_t bytes) const;
  /// Nothing if the policy allows no key to go.
  Entry next(Workspace& workspace);
  void forget() { pool_.clear(); }

 private:
  /// It is named by its place, so whatever is there by now is ranked again before it goes.
  struct Candidate {
    std::int64_t rank;
    std::uint32_t slot;
    CoreId partition;
    Db db;
  };
  struct Source {
    Keyspace* keyspace;
    /// The eligible keys in this source and those before it.
    std::size_t running_total;
    CoreId partition;
    Db db;
  };

  template <class Test>
  bool any_eligible(const Workspace& workspace, Test test) const;
  void sample(const Workspace& workspace);
  void find_any(const Workspace& workspace);
  bool consider(const Workspace& workspace, const Source& source, const Record& record);
  Entry take_best(Workspace& workspace);

  std::vector<Source> sources_;
  /// The best is last.
  std::vector<Candidate> pool_;
};

}  // namespace mayfly::store
