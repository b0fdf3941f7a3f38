#pragma once

#include <absl/container/flat_hash_set.h>

#include <limits>

#include "store/call.h"
#include "store/hashing.h"

namespace mayfly::store {

/// The count of SRANDMEMBER, HRANDFIELD or ZRANDMEMBER. A negative one allows repeats.
class RandomPicks {
 public:
  /// `option` is the word that may follow the count to ask for pairs, if the command has one.
  explicit RandomPicks(Args args, std::string_view option = {}) : paired_(args.size() > 3) {
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    if (paired_ && option.empty()) refuse_syntax();
    const std::int64_t count = to_integer_in(args[2], -most, most);
    if (paired_ && (args.size() > 4 || !is_word(args[3], option))) refuse_syntax();
    if (paired_ && std::abs(count) > most / 2) refuse("ERR value is out of range");
    wanted_ = static_cast<std::size_t>(std::abs(count));
    repeats_ = count < 0;
  }

  bool paired() const { return paired_; }

  /// Replies with an array, calling `write` for each pick as the collection's `random` and
  /// `for_each` call their visitors. The first argument of those is the member's name.
  template <class Collection, class Write>
  void reply(Call& call, const Collection& collection, Write write) const {
    std::size_t unseen = collection.size();
    std::size_t left = repeats_ && unseen > 0 ? wanted_ : std::min(wanted_, unseen);
    const bool nested = paired_ && call.reply.resp3();
    call.reply.array(paired_ && !nested ? 2 * left : left);
    const auto take = [&](auto... member) {
      if (nested) call.reply.array(2);
      write(member...);
    };

    if (repeats_) {
      for (; left > 0; --left) {
        collection.random(take);
        call.check_reply_size();
      }
    } else if (collection.indexed() && left < unseen / 8) {
      // In the indexed form a name's address identifies it.
      absl::flat_hash_set<const void*> taken(left);
      while (taken.size() < left) {
        collection.random([&](std::string_view name, auto... rest) {
          if (taken.insert(name.data()).second) take(name, rest...);
        });
      }
    } else {
      collection.for_each([&](auto... member) {
        if (random_below(unseen--) >= left) return;
        take(member...);
        --left;
      });
    }
  }

 private:
  bool paired_;
  bool repeats_;
  std::size_t wanted_;
};

}  // namespace mayfly::store
