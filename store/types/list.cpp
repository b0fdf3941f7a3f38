#include "store/types/list.h"

#include <algorithm>

namespace mayfly::store {
namespace {

/// The link before the run's element at `index`. Walks from the nearer end.
RunCursor cursor_at(ElementRun run, std::size_t index) {
  const bool from_left = index * 2 < run.count;
  RunCursor cursor = from_left ? RunCursor::at_start(run.bytes) : RunCursor::at_end(run.bytes);
  for (std::size_t steps = from_left ? index : run.count - index; steps > 0; --steps) {
    from_left ? cursor.next() : cursor.previous();
  }
  return cursor;
}

/// The link from which on the run has just its last `most` matches, or all that it has.
RunCursor before_last_matches(std::string_view run, const ListElement& wanted, std::size_t most) {
  RunCursor cursor = RunCursor::at_end(run);
  RunCursor earliest = cursor;
  while (most > 0 && cursor.link != run.data()) {
    if (!wanted.matches(cursor.previous())) continue;
    earliest = cursor;
    --most;
  }
  return earliest;
}

struct Gap {
  RunCursor from;
  RunCursor to;
  std::size_t count = 0;
};

/// Moves other elements back over up to `most` matches after `start`, and returns the gap left.
Gap squeeze_out(std::string_view run, RunCursor start, const ListElement& unwanted,
                std::size_t most) {
  Gap gap{start, start};
  while (gap.count < most && gap.to.link != &run.back()) {
    const StoredElement stored = gap.to.next();
    if (unwanted.matches(stored)) {
      ++gap.count;
      continue;
    }
    if (gap.count > 0) {
      char* const link = const_cast<char*>(gap.from.link);
      *link = static_cast<char>(gap.from.tag_before ^ stored.tag);
      std::memmove(link + 1, stored.body.data(), stored.body.size());
    }
    gap.from = {gap.from.link + 1 + stored.body.size(), stored.tag};
  }
  return gap;
}

}  // namespace

ListPlace List::locate(std::size_t index) const {
  const std::size_t total = size();
  const bool from_left = index * 2 < total;
  std::size_t run_index = from_left ? 0 : run_count() - 1;
  ElementRun current = run(run_index);
  std::size_t first = from_left ? 0 : total - current.count;
  while (from_left && index >= first + current.count) {
    first += current.count;
    current = run(++run_index);
  }
  while (index < first) {
    current = run(--run_index);
    first -= current.count;
  }
  const RunCursor cursor = cursor_at(current, index - first);
  return {run_index, index - first, static_cast<std::size_t>(cursor.link - current.bytes.data()),
          cursor.tag_before};
}

void List::insert(std::size_t index, std::string_view text) {
  const ListElement element(text);
  if (chunks_ == nullptr && entry_.payload().size() + element.size() > ListChunks::run_limit) {
    entry_.set_box(std::make_unique<ListChunks>(run(0)));
    chunks_ = entry_.box<ListChunks>();
  }
  const ListPlace place = locate(index);
  if (chunks_ != nullptr) return chunks_->insert(place, element);
  element.write(splice_packed(place.offset, 0, element.size(), size() + 1), place.tag_before);
}

void List::push_each(ListEnd end, std::span<const std::string_view> texts) {
  const bool together = chunks_ == nullptr && texts.size() > 1;
  std::size_t bytes = 0;
  for (std::size_t i = 0; together && i < texts.size(); ++i) bytes += ListElement(texts[i]).size();
  if (!together || sizeof(PackedCount) + run(0).bytes.size() + bytes > ListChunks::run_limit) {
    for (const std::string_view text : texts) push(end, text);
    return;
  }
  // One gap for all moves the record once, and a new list gets a block of just its size.
  const ListPlace place = locate(end == ListEnd::left ? 0 : size());
  char* gap_end = splice_packed(place.offset, 0, bytes, size() + texts.size()) + bytes;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const ListElement element(texts[end == ListEnd::left ? i : texts.size() - 1 - i]);
    gap_end -= element.size();
    element.write(gap_end, place.tag_before);
  }
}

void List::erase(std::size_t first, std::size_t count) {
  if (count == 0) return;
  const ListPlace start = locate(first);
  ListPlace place = start;
  bool untidy = false;
  for (; count > 0; place = {place.run + 1}) {
    const ElementRun current = run(place.run);
    const std::size_t taken = std::min(count, current.count - place.index);
    untidy |= cut(place.run, {current.bytes.data() + place.offset, place.tag_before},
                  cursor_at(current, place.index + taken), taken);
    count -= taken;
  }
  settle(untidy, start.run, place.run - 1);
}

std::size_t List::remove(std::string_view text, ListEnd end, std::size_t most) {
  const ListElement unwanted(text);
  const std::size_t runs = run_count();
  std::size_t removed = 0;
  std::size_t first_untidy = runs;
  std::size_t last_untidy = 0;
  for (std::size_t i = 0; i < runs && removed < most; ++i) {
    const std::size_t index = end == ListEnd::left ? i : runs - 1 - i;
    const std::string_view bytes = run(index).bytes;
    const RunCursor start = end == ListEnd::left
                                ? RunCursor::at_start(bytes)
                                : before_last_matches(bytes, unwanted, most - removed);
    const Gap gap = squeeze_out(bytes, start, unwanted, most - removed);
    removed += gap.count;
    if (gap.count > 0 && cut(index, gap.from, gap.to, gap.count)) {
      first_untidy = std::min(first_untidy, index);
      last_untidy = std::max(last_untidy, index);
    }
  }
  if (removed > 0) settle(first_untidy < runs, first_untidy, last_untidy);
  return removed;
}

char* List::splice_packed(std::size_t offset, std::size_t removed, std::size_t added,
                          std::size_t new_count) {
  const auto count = static_cast<PackedCount>(new_count);
  if (entry_.payload().empty()) {
    entry_.splice(0, 0, sizeof count + added + 1).back() = 0;
  } else {
    entry_.splice(sizeof count + offset, removed, added);
  }
  char* const payload = entry_.writable_payload().data();
  std::memcpy(payload, &count, sizeof count);
  return payload + sizeof count + offset;
}

/// Removes the `count` elements between two links, and returns whether the run needs tidying.
bool List::cut(std::size_t run_index, RunCursor from, RunCursor to, std::size_t count) {
  flip_link(*const_cast<char*>(to.link), to.tag_before ^ from.tag_before);
  const auto offset = static_cast<std::size_t>(from.link - run(run_index).bytes.data());
  const auto bytes = static_cast<std::size_t>(to.link - from.link);
  if (chunks_ != nullptr) return chunks_->close({.run = run_index, .offset = offset}, bytes, count);
  splice_packed(offset, bytes, 0, size() - count);
  return false;
}

/// Ends a removal. A list that has shrunk to half of what makes one boxed is packed again.
void List::settle(bool untidy, std::size_t first_run, std::size_t last_run) {
  if (chunks_ == nullptr) return;
  if (untidy) chunks_->tidy(first_run, last_run);
  if (run_count() > 2) return;
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < run_count(); ++i) bytes += run(i).bytes.size();
  if (bytes > ListChunks::run_limit / 2) return;

  if (run_count() == 2) chunks_->tidy(1, 1);
  const ElementRun only = run_count() == 0 ? ElementRun() : run(0);
  const std::unique_ptr<Boxed> box = entry_.take_box();
  chunks_ = nullptr;
  entry_.assign(Type::list, {}, entry_.deadline());
  only.bytes.copy(splice_packed(0, 0, only.bytes.size() - 1, only.count), only.bytes.size());
}

}  // namespace mayfly::store
