#include "store/types/stream_block.h"

#include <absl/container/inlined_vector.h>

namespace mayfly::store {
namespace {

/// A block that has reached either of these ends where its allocation would, so none is wasted.
constexpr std::size_t enough_entries = 48;
constexpr std::size_t enough_bytes = 16384;

/// Differences wrap around, which keeps a small step backwards short too.
packed::Item number(std::uint64_t value) { return packed::Item(static_cast<std::int64_t>(value)); }

}  // namespace

std::size_t StreamEntry::field_count() const {
  std::size_t strings = 0;
  for (packed::Cursor cursor(body); !cursor.done(); cursor.skip()) ++strings;
  return shared_names.empty() ? strings / 2 : strings;
}

StreamBlock::StreamBlock(StreamId base, Args fields, std::size_t expected_bytes)
    : base_(base), entries_({}, 0, std::min(expected_bytes, enough_bytes)) {
  for (std::size_t i = 0; i < fields.size(); i += 2) {
    const packed::Item name(fields[i]);
    names_.resize(names_.size() + name.size());
    name.write(names_.data() + names_.size() - name.size());
  }
  names_.shrink_to_fit();
}

bool StreamBlock::append(StreamId id, Args fields) {
  const bool shares = has_names_of(fields);
  absl::InlinedVector<packed::Item, 16> body;
  std::size_t body_size = 0;
  for (std::size_t i = shares ? 1 : 0; i < fields.size(); i += shares ? 2 : 1) {
    body_size += body.emplace_back(fields[i]).size();
  }
  const packed::Item head[] = {number(id.millis - base_.millis),
                               number(id.sequence - base_.sequence),
                               number(body_size * 2 + (shares ? 0 : 1))};
  const std::size_t size = head[0].size() + head[1].size() + head[2].size() + body_size;

  const bool enough = count_ >= enough_entries || bytes() + size > enough_bytes;
  if (count_ > 0 && enough && bytes() + size > heap::rounded(bytes())) {
    entries_.shrink_to_fit();
    return false;
  }
  char* at = entries_.open(bytes(), size, bytes() / 2);
  for (const packed::Item& item : head) at = item.write(at);
  for (const packed::Item& item : body) at = item.write(at);
  ++count_;
  return true;
}

void StreamBlock::cut(std::size_t begin, std::size_t end, std::size_t count) {
  entries_.close(begin, end - begin);
  count_ -= count;
  if (count_ > 0 && bytes() < entries_.capacity() / 4) entries_.shrink_to_fit();
}

bool StreamBlock::has_names_of(Args fields) const {
  packed::Cursor names(names_);
  for (std::size_t i = 0; i < fields.size(); i += 2) {
    if (names.done() || names.next().view() != fields[i]) return false;
  }
  return names.done();
}

}  // namespace mayfly::store
