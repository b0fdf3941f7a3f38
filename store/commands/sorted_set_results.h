#pragma once

#include "store/call.h"
#include "store/commands/index_range.h"
#include "store/types/sorted_set.h"

/// How the results of sorted-set commands reach a client or a key.
namespace mayfly::store {

/// The `difference` of the commands that make scores.
inline constexpr std::string_view no_negative_zero = "A score of -0 becomes 0.";

/// Writes an array of members. With scores it is flat in RESP2 and made of pairs in RESP3.
class ScoredReply {
 public:
  ScoredReply(resp::Writer& reply, std::size_t count, bool with_scores)
      : reply_(reply), with_scores_(with_scores) {
    reply.array(with_scores && !reply.resp3() ? count * 2 : count);
  }

  void operator()(const Scored& member) const {
    if (with_scores_ && reply_.resp3()) reply_.array(2);
    reply_.bulk(member.name);
    if (with_scores_) reply_.real(member.score);
  }

 private:
  resp::Writer& reply_;
  bool with_scores_;
};

/// Makes `members`, which are in order and may lie in the value that they replace, the value of
/// the command's first key. Replies with their number.
inline void store_members(Call& call, std::span<const Scored> members, Event event) {
  SortedSet::Value value(members);
  const Entry old = call.find(call.key());
  if (!members.empty()) {
    Entry entry = call.put(old, call.key(), Type::zset, value.packed);
    if (value.box) entry.set_box(std::move(value.box));
    call.changed(entry, event);
  } else if (old) {
    call.erase(old, Event::del);
  }
  call.reply.integer(members.size());
}

/// Removes a run of ranks that is not empty, and the key with its last member.
inline void remove_ranks(Call& call, SortedSet& set, IndexRange ranks, Event event) {
  if (ranks.count == set.size()) return call.erase_emptied(set.entry(), event);
  set.erase(ranks.first, ranks.count);
  call.changed(set.entry(), event);
}

}  // namespace mayfly::store
