#include "store/commands/stream_access.h"

#include <fmt/format.h>

namespace mayfly::store {
namespace {

std::optional<std::uint64_t> parse_part(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  if (text.starts_with('+')) text.remove_prefix(1);
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || stop != text.end()) return std::nullopt;
  return value;
}

}  // namespace

std::optional<StreamId> parse_id(std::string_view text, std::uint64_t default_sequence) {
  const std::size_t dash = text.find('-');
  const auto millis = parse_part(text.substr(0, dash));
  const auto sequence =
      dash == std::string_view::npos ? default_sequence : parse_part(text.substr(dash + 1));
  if (!millis || !sequence) return std::nullopt;
  return StreamId{*millis, *sequence};
}

StreamId to_id(std::string_view text, std::uint64_t default_sequence) {
  const auto id = parse_id(text, default_sequence);
  if (!id) refuse("ERR Invalid stream ID specified as stream command argument");
  return *id;
}

StreamId to_bound(std::string_view text, std::uint64_t default_sequence) {
  if (text == "-") return least_id;
  return text == "+" ? greatest_id : to_id(text, default_sequence);
}

StreamId to_low_end(std::string_view text) {
  if (!text.starts_with('(')) return to_bound(text);
  const auto id = to_id(text.substr(1)).next();
  if (!id) refuse("ERR invalid start ID for the interval");
  return *id;
}

StreamId to_high_end(std::string_view text) {
  if (!text.starts_with('(')) return to_bound(text, UINT64_MAX);
  const auto id = to_id(text.substr(1), UINT64_MAX).previous();
  if (!id) refuse("ERR invalid end ID for the interval");
  return *id;
}

StreamIds to_ids(Args texts) {
  StreamIds ids;
  for (const std::string_view text : texts) ids.push_back(to_id(text));
  return ids;
}

std::size_t to_clamped(std::string_view text, std::string_view error) {
  return static_cast<std::size_t>(std::max<std::int64_t>(to_integer(text, error), 0));
}

IdText::IdText(StreamId id) {
  char* const dash = std::to_chars(text_.begin(), text_.begin() + text_.size() / 2, id.millis).ptr;
  *dash = '-';
  const char* const end = std::to_chars(dash + 1, text_.end(), id.sequence).ptr;
  size_ = static_cast<std::size_t>(end - text_.begin());
}

void reply_entry(Call& call, const StreamEntry& entry) {
  if (reply_is_too_long(call)) return;
  call.reply.array(2);
  reply_id(call, entry.id);
  call.reply.array(entry.field_count() * 2);
  entry.for_each_field([&](std::string_view name, std::string_view value) {
    call.reply.bulk(name);
    call.reply.bulk(value);
  });
}

GroupAccess::GroupAccess(Call& call, std::string_view key, std::string_view group_name,
                         std::string_view context)
    : entry(call.read(key, Type::stream)),
      stream(entry ? entry.box<Stream>() : nullptr),
      group(entry ? stream->group(group_name) : nullptr) {
  if (group != nullptr) return;
  refuse(
      fmt::format("NOGROUP No such key '{}' or consumer group '{}'{}", key, group_name, context));
}

ConsumerGroup::Consumer& GroupAccess::attend(Call& call, std::string_view consumer_name) const {
  if (ConsumerGroup::Consumer* const known = group->consumer(consumer_name)) {
    known->seen = call.now();
    call.changed_quietly(entry);
    return *known;
  }
  ConsumerGroup::Consumer& added = group->add_consumer(consumer_name, call.now());
  call.changed(entry, Event::xgroup_createconsumer);
  return added;
}

ConsumerGroup& named_group(Call& call, Stream& stream) {
  if (ConsumerGroup* const group = stream.group(call.args[3])) return *group;
  refuse(fmt::format("NOGROUP No such consumer group '{}' for key name '{}'", call.args[3],
                     call.args[2]));
}

}  // namespace mayfly::store
