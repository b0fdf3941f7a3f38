#include "store/shard/capture.h"

#include "store/disk/stored_keys.h"
#include "store/hashing.h"

namespace mayfly::store {
namespace {

constexpr std::size_t members_a_step = 1024;

}  // namespace

Capture::Capture(const Keyspaces& keyspaces) {
  for (std::size_t db = 0; db < database_count; ++db) {
    Keyspace& keyspace = *keyspaces[db];
    if (keyspace.size() == 0) continue;
    keyspace.mark = !keyspace.mark;
    keyspace.captured_as = static_cast<Db>(db);
    walks_.push_back({&keyspace, keyspace.size()});
  }
}

void Capture::preserve(Keyspace& keyspace, Record& record) {
  if (begun_ && &keyspace == walks_.back().keyspace && record.key() == begun_->key) {
    return go_on(SIZE_MAX);
  }
  if (record.mark() == keyspace.mark) return;
  Bookmark start;
  write(keyspace, record, start, SIZE_MAX);
}

bool Capture::write(Keyspace& keyspace, Record& record, Bookmark& bookmark,
                    std::size_t most_members) {
  record.set_mark(keyspace.mark);
  return write_key(output.bytes(), Entry(keyspace, *keyspace.captured_as, &record, 0), bookmark,
                   most_members);
}

void Capture::begin(Keyspace& keyspace, Record& record) {
  Bookmark bookmark;
  if (record.mark() == keyspace.mark || write(keyspace, record, bookmark, members_a_step)) return;
  begun_ = {std::string(record.key()), bookmark};
}

void Capture::go_on(std::size_t most_members) {
  Keyspace& keyspace = *walks_.back().keyspace;
  // By name, since a record may move without changing.
  Record* const record = keyspace.table().find(begun_->key, hash_of(begun_->key));
  if (write(keyspace, *record, begun_->bookmark, most_members)) begun_.reset();
}

void Capture::advance(Budget& budget, Graveyard& graveyard) {
  constexpr std::size_t ahead = 16;
  constexpr std::size_t bytes_a_unit = 128;
  constexpr std::size_t members_a_unit = 2;
  while (!walks_.empty() && !budget.spent()) {
    auto& [keyspace, slots_left] = walks_.back();
    slots_left = std::min(slots_left, keyspace->size());
    while ((begun_ || slots_left > 0) && !budget.spent()) {
      const std::size_t before = output.bytes().size();
      if (begun_) {
        go_on(members_a_step);
      } else {
        if (--slots_left >= ahead) __builtin_prefetch(keyspace->roster()[slots_left - ahead], 1);
        begin(*keyspace, *keyspace->roster()[slots_left]);
      }
      if (begun_) budget.spend(members_a_step / members_a_unit);
      budget.spend(1 + (output.bytes().size() - before) / bytes_a_unit);
    }
    if (begun_ || slots_left > 0) return;
    keyspace->captured_as.reset();
    walks_.pop_back();
  }
  if (!finished()) return;
  for (auto& flushed : std::exchange(inherited_, {})) graveyard.bury(std::move(flushed));
}

}  // namespace mayfly::store
