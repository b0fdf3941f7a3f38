#include "store/feeds/retention.h"

#include <algorithm>

namespace mayfly::store {
namespace {

bool is_acknowledged(const Stream& stream, StreamId id) {
  return std::ranges::all_of(stream.groups, [id](const auto& named) {
    return id <= named.second.last_delivered && named.second.delivery_of(id) == nullptr;
  });
}

/// The ID up to which every group has read. The stream has a group.
StreamId read_by_all(const Stream& stream) {
  StreamId least = greatest_id;
  for (const auto& [name, group] : stream.groups) least = std::min(least, group.last_delivered);
  return least;
}

/// Returns false if nothing is to be released from this stream.
bool release_oldest(Stream& stream) {
  if (!stream.is_feed() || stream.groups.empty()) return false;
  // A group that stood ahead of the feed would pass over events that are yet to come.
  for (auto& [name, group] : stream.groups) {
    group.last_delivered = std::min(group.last_delivered, stream.last_id);
  }
  if (stream.feed->definition.keeps_acknowledged) return false;
  stream.trim_acknowledged();
  return stream.entries.size() > 0;
}

}  // namespace

void drop_excess(Stream& stream) {
  Feed& feed = *stream.feed;
  if (const auto most = feed.definition.most_entries) {
    feed.dropped += stream.entries.trim_to_length(*most);
  }
}

void release_acknowledged(Stream& stream, StreamId low, StreamId high) {
  if (!release_oldest(stream)) return;
  std::vector<StreamId> ids;
  stream.entries.ascend(low, std::min(high, read_by_all(stream)), SIZE_MAX,
                        [&](const StreamEntry& entry) {
                          if (is_acknowledged(stream, entry.id)) ids.push_back(entry.id);
                        });
  for (const StreamId id : ids) stream.entries.erase(id);
}

void release_acknowledged(Stream& stream, std::span<const StreamId> ids) {
  if (!release_oldest(stream)) return;
  const StreamId first = stream.first_id();
  for (const StreamId id : ids) {
    if (id > first && is_acknowledged(stream, id)) stream.entries.erase(id);
  }
}

std::size_t backlog_of(const Stream& stream) {
  if (stream.groups.empty() || !stream.feed->definition.keeps_acknowledged) {
    return stream.entries.size();
  }
  StreamId oldest = read_by_all(stream);
  for (const auto& [name, group] : stream.groups) {
    if (!group.pending().empty()) oldest = std::min(oldest, group.pending().begin()->first);
  }
  std::size_t count = 0;
  stream.entries.ascend(oldest, greatest_id, SIZE_MAX, [&](const StreamEntry& entry) {
    if (!is_acknowledged(stream, entry.id)) ++count;
  });
  return count;
}

}  // namespace mayfly::store
