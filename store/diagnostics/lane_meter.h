#pragma once

#include "store/diagnostics/meter.h"
#include "store/run/batch.h"

namespace mayfly::store {

struct Diagnostics;
struct Underway;

/// Stands in a lane for a command that ran on admission, to show it and judge its time in its place
/// in the order. It has that command's arguments and `took_micros`, and no reply.
extern const Command report_local;

/// Counts, times and shows the requests of a lane as they run.
///
/// Reading the clock costs a fifth of a GET. So quick commands are pooled: they run unobserved, and
/// `settle` shares one reading's time out among them. Anything else runs between `begin` and `end`.
class LaneMeter {
 public:
  LaneMeter(Batch& batch, const Lane& lane, Workspace& workspace);

  bool pools(const Command& command) const {
    return (command.traits & pooled_traits_) != 0 && (command.traits & (reads | writes)) != 0;
  }
  /// Charges the pooled requests that have run. Call it after every few dozen, and before
  /// any that is not pooled.
  void settle();

  /// These three concern the lane's next request.
  void begin(const Caller& caller);
  /// The time since `begin` went on something other than the command.
  void restart() { lap(); }
  /// It is refused instead of being run.
  void reject(std::string_view error);
  /// These two concern the lane's latest request, whose reply is complete.
  void note_failure();
  void end(const Caller& caller);

  /// Call after the last `settle`.
  void finish() { judge_split(); }

 private:
  Request& request_at(std::size_t index) const { return batch_.requests[lane_.positions[index]]; }
  std::uint32_t whole_at(std::size_t index) const {
    return lane_.positions[index] - request_at(index).part;
  }
  Args whole_args(const Request& request) const;
  std::size_t weight_at(std::size_t index) const;
  Nanos lap();
  void share_evenly(std::size_t first, std::size_t end, Nanos took);
  void share_by_weight(std::size_t first, std::size_t end, Nanos took);
  void count(const Command& command, Nanos took, std::int64_t calls);
  void charge(std::size_t index, Nanos took);
  void add_to_split(std::uint32_t whole, Nanos took);
  void judge_split();

  Batch& batch_;
  const Lane& lane_;
  Workspace& workspace_;
  Diagnostics& diagnostics_;
  Underway& underway_;
  std::uint32_t pooled_traits_;
  /// The requests before this one in the lane are accounted for.
  std::size_t settled_;
  std::chrono::steady_clock::time_point reading_;
  std::uint64_t slow_mark_ = 0;
  /// The position of the split command whose parts ran last, and their time so far.
  std::optional<std::uint32_t> split_;
  Nanos split_took_{};
};

}  // namespace mayfly::store
