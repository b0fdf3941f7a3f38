#pragma once

#include "store/call.h"
#include "store/types/stream.h"

/// What the files of stream commands share: reading IDs, finding groups and writing entries.
namespace mayfly::store {

/// Reads "millis-sequence", or "millis" with the given sequence.
std::optional<StreamId> parse_id(std::string_view text, std::uint64_t default_sequence = 0);
StreamId to_id(std::string_view text, std::uint64_t default_sequence = 0);
/// Also takes "-" and "+".
StreamId to_bound(std::string_view text, std::uint64_t default_sequence = 0);
/// The ends of a range, which "(" leaves out.
StreamId to_low_end(std::string_view text);
StreamId to_high_end(std::string_view text);

using StreamIds = absl::InlinedVector<StreamId, 16>;
StreamIds to_ids(Args texts);

/// An integer in which anything below zero means zero.
std::size_t to_clamped(std::string_view text, std::string_view error = not_an_integer);

/// The ID as text, held without allocating.
class IdText {
 public:
  explicit IdText(StreamId id);
  std::string_view view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 41> text_;
  std::size_t size_;
};

inline void reply_id(Call& call, StreamId id) { call.reply.bulk(IdText(id).view()); }
/// Entries are left out once this holds, so that a write can finish its changes in bounded memory
/// before `check_reply_size` refuses the reply.
inline bool reply_is_too_long(const Call& call) {
  return call.reply.mark() > call.caller.reply_limit;
}
void reply_entry(Call& call, const StreamEntry& entry);

/// The stream in `found`, the lookup of `key`. If there is none, creates one and sets `found`.
inline Stream& existing_or_new_stream(Call& call, Entry& found, std::string_view key) {
  if (found) return *found.box<Stream>();
  found = call.create(key, Type::stream);
  return Stream::start(found);
}

/// A stream and one of its groups.
struct GroupAccess {
  /// Refuses, ending the error with `context`, if the key or the group does not exist.
  GroupAccess(Call& call, std::string_view key, std::string_view group_name,
              std::string_view context = {});

  /// Finds or creates the consumer, notes that it was seen, and reports that change.
  ConsumerGroup::Consumer& attend(Call& call, std::string_view consumer_name) const;

  Entry entry;
  Stream* stream = nullptr;
  ConsumerGroup* group = nullptr;
};

/// The group that the third argument of XGROUP or XINFO names. Refuses if there is none.
ConsumerGroup& named_group(Call& call, Stream& stream);

inline constexpr std::string_view disturbs_watch =
    "A change to groups or consumers that has a keyspace event also disturbs WATCH.";

inline std::int64_t millis_since(Instant time, Instant now) {
  return std::max<std::int64_t>((now - time).count(), 0);
}

}  // namespace mayfly::store
