#pragma once

#include "store/keyspace/entry.h"
#include "store/types/list_chunks.h"

namespace mayfly::store {

enum class ListEnd : std::uint8_t { left, right };

/// The list of a live key. A small one is packed in its record as a 2-byte count and one run of
/// elements; a large one is boxed as many runs. Text given to it lies outside the list.
class List {
 public:
  /// `entry` follows the record as it moves.
  explicit List(Entry& entry) : entry_(entry), chunks_(entry.box<ListChunks>()) {}

  std::size_t size() const { return chunks_ != nullptr ? chunks_->size() : run(0).count; }

  /// Shows `visit` the text of `count` elements, from the one that has `skip` between it and `end`.
  template <class Visit>
  void read(ListEnd end, std::size_t skip, std::size_t count, Visit visit) const {
    walk(end, skip, count, [&](StoredElement stored) {
      stored.read(visit);
      return true;
    });
  }
  template <class Visit>
  void for_each(Visit visit) const {
    read(ListEnd::left, 0, size(), visit);
  }

  /// Looks for `text` in the `count` elements nearest to `end`, and gives `found` the index of each
  /// match for as long as it returns true.
  template <class Found>
  void search(std::string_view text, ListEnd end, std::size_t count, Found found) const {
    const ListElement wanted(text);
    std::size_t passed = 0;
    walk(end, 0, count, [&](StoredElement stored) {
      ++passed;
      return !wanted.matches(stored) || found(end == ListEnd::left ? passed - 1 : size() - passed);
    });
  }

  void push(ListEnd end, std::string_view text) { insert(end == ListEnd::left ? 0 : size(), text); }
  void push_each(ListEnd end, std::span<const std::string_view> texts);
  void pop(ListEnd end, std::size_t count) {
    erase(end == ListEnd::left ? 0 : size() - count, count);
  }
  void insert(std::size_t index, std::string_view text);
  void erase(std::size_t first, std::size_t count);
  /// Removes up to `most` elements that equal `text`, nearest to `end` first. Returns how many.
  std::size_t remove(std::string_view text, ListEnd end, std::size_t most);

 private:
  using PackedCount = std::uint16_t;

  std::size_t run_count() const { return chunks_ != nullptr ? chunks_->run_count() : 1; }
  ElementRun run(std::size_t index) const {
    if (chunks_ != nullptr) return chunks_->run(index);
    const std::string_view payload = entry_.payload();
    if (payload.empty()) return {};
    PackedCount count = 0;
    std::memcpy(&count, payload.data(), sizeof count);
    return {payload.substr(sizeof count), count};
  }

  /// The place before the element at `index`, in that element's run; or the end of the last run.
  ListPlace locate(std::size_t index) const;

  /// Shows `step` stored elements for as long as it returns true.
  template <class Step>
  void walk(ListEnd end, std::size_t skip, std::size_t count, Step step) const;

  char* splice_packed(std::size_t offset, std::size_t removed, std::size_t added,
                      std::size_t new_count);
  bool cut(std::size_t run_index, RunCursor from, RunCursor to, std::size_t count);
  void settle(bool untidy, std::size_t first_run, std::size_t last_run);

  Entry& entry_;
  ListChunks* chunks_;
};

template <class Step>
void List::walk(ListEnd end, std::size_t skip, std::size_t count, Step step) const {
  if (count == 0) return;
  const bool rightward = end == ListEnd::left;
  const ListPlace place = locate(rightward ? skip : size() - skip);
  std::size_t run_index = place.run;
  std::string_view bytes = run(run_index).bytes;
  RunCursor cursor{bytes.data() + place.offset, place.tag_before};
  for (; count > 0; --count) {
    if (cursor.link == (rightward ? &bytes.back() : bytes.data())) {
      bytes = run(rightward ? ++run_index : --run_index).bytes;
      cursor = rightward ? RunCursor::at_start(bytes) : RunCursor::at_end(bytes);
    }
    if (!step(rightward ? cursor.next() : cursor.previous())) return;
  }
}

}  // namespace mayfly::store
