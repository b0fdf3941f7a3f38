#include "store/types/stream.h"

namespace mayfly::store {

Stream& Stream::start(Entry& entry) {
  entry.set_box(std::make_unique<Stream>());
  return *entry.box<Stream>();
}

std::optional<StreamId> Stream::automatic_id(Instant now) const {
  const auto millis = static_cast<std::uint64_t>(unix_millis(now));
  return millis > last_id.millis ? StreamId{millis, 0} : last_id.next();
}

void Stream::append(StreamId id, Args fields) {
  entries.append(id, fields);
  last_id = id;
  ++entries_added;
}

std::optional<StreamId> Stream::append(Instant now, Args fields) {
  const auto id = automatic_id(now);
  if (id) append(*id, fields);
  return id;
}

bool Stream::erase(StreamId id) {
  if (!entries.erase(id)) return false;
  last_deleted = std::max(last_deleted, id);
  return true;
}

std::size_t Stream::trim_acknowledged(std::size_t most) {
  if (groups.empty()) return 0;
  std::optional<StreamId> kept;
  const auto keep = [&kept](std::optional<StreamId> id) {
    if (id && (!kept || *id < *kept)) kept = id;
  };
  for (const auto& [name, each] : groups) {
    keep(each.last_delivered.next());
    // What is pending but already gone holds nothing back.
    const auto pending = each.pending().lower_bound(first_id());
    if (pending != each.pending().end()) keep(pending->first);
  }
  return entries.trim(most, kept);
}

StreamId Stream::first_id() const {
  const auto first = entries.first_in();
  return first ? first->id : least_id;
}

ConsumerGroup* Stream::group(std::string_view name) {
  const auto found = groups.find(name);
  return found == groups.end() ? nullptr : &found->second;
}

void Stream::advance(ConsumerGroup& group, StreamId id) const {
  // Trimming may have taken entries that the group never read.
  if (has_kept_count(group) && group.last_delivered >= first_id()) {
    ++*group.entries_read;
  } else {
    group.entries_read = added_up_to(id);
  }
  group.last_delivered = id;
}

std::optional<std::int64_t> Stream::lag(const ConsumerGroup& group) const {
  if (entries_added == 0) return 0;
  const auto read = has_kept_count(group) ? group.entries_read : added_up_to(group.last_delivered);
  if (!read) return std::nullopt;
  return static_cast<std::int64_t>(entries_added - *read);
}

/// Whether `entries_read` still holds: nothing that the group has yet to read has been deleted.
bool Stream::has_kept_count(const ConsumerGroup& group) const {
  if (!group.entries_read) return false;
  return entries.size() == 0 || last_deleted == least_id || last_deleted < group.last_delivered;
}

std::optional<std::uint64_t> Stream::added_up_to(StreamId id) const {
  if (id > last_id) return std::nullopt;
  if (id == last_id || entries.size() == 0) return entries_added;
  if (id != least_id && id < last_deleted) return std::nullopt;
  const StreamId first = first_id();
  if (id > first || last_deleted >= first) return std::nullopt;
  return entries_added - entries.size() + (id == first ? 1 : 0);
}

bool Stream::dismantle(Budget& budget) {
  for (; !groups.empty() && !budget.spent(); budget.spend()) {
    if (groups.begin()->second.dismantle(budget)) groups.erase(groups.begin());
  }
  return entries.dismantle(budget) && groups.empty();
}

std::unique_ptr<Boxed> Stream::clone() const {
  auto copy = std::make_unique<Stream>(*this);
  copy->feed.reset();
  return copy;
}

std::size_t Stream::footprint() const {
  std::size_t bytes = sizeof *this + entries.footprint();
  for (const auto& [name, each] : groups) bytes += name.size() + each.footprint();
  return bytes;
}

}  // namespace mayfly::store
