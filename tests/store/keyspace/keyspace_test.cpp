#include "store/keyspace/keyspace.h"

#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "store/hashing.h"
#include "store/keyspace/entry.h"

using namespace mayfly::store;

namespace {

Instant at(std::int64_t millis) { return Instant(Millis(millis)); }

Entry find(Keyspace& keyspace, const std::string& key) {
  return {keyspace, Db{}, keyspace.table().find(key, hash_of(key)), hash_of(key)};
}

void put(Keyspace& keyspace, const std::string& key, const std::string& value, Instant deadline) {
  if (!find(keyspace, key)) keyspace.insert(key, hash_of(key), Type::string, 0, never);
  find(keyspace, key).assign(Type::string, value, deadline);
}

}  // namespace

TEST_CASE("keys stay findable while the table grows and shrinks in slices") {
  const std::int64_t balance_before = heap::balance;
  {
    std::mt19937 random(7);
    Graveyard graveyard;
    Keyspace keyspace(graveyard);
    std::map<std::string, std::string> model;
    std::size_t wrong = 0;
    for (const unsigned percent_writes : {90U, 2U, 70U, 0U}) {
      for (int step = 0; step < 60'000; ++step) {
        const std::string key = "key" + std::to_string(random() % 9000);
        const Entry entry = find(keyspace, key);
        if (entry ? model.at(key) != entry.payload() : model.contains(key)) ++wrong;
        if (random() % 100 < percent_writes) {
          model[key] = std::string(random() % 8 == 0 ? random() % 1500 : random() % 40, 'v');
          put(keyspace, key, model[key], never);
        } else if (model.erase(key) > 0) {
          keyspace.erase(&entry.record(), entry.hash());
        }
        Budget budget(random() % 50 == 0 ? 40 : 0);
        keyspace.index().resize_some(budget);
      }
      CHECK(keyspace.size() == model.size());
    }
    CHECK(wrong == 0);
    CHECK(keyspace.table().capacity() <= 1024);
  }
  CHECK(heap::balance == balance_before);
}

TEST_CASE("a record keeps sizes and deadlines that its header cannot hold") {
  Graveyard graveyard;
  Keyspace keyspace(graveyard);
  const std::string key(GENERATE(0U, 255U, 256U), 'k');
  const std::string value(GENERATE(0U, 1023U, 1024U), 'v');
  put(keyspace, key, value, never);
  for (const Instant deadline :
       {at(5), at((1LL << 45) - 2), at((1LL << 45) - 1), never - Millis(1), at(9), never}) {
    find(keyspace, key).set_deadline(deadline);
    const Entry entry = find(keyspace, key);
    CHECK((entry.deadline() == deadline && entry.key() == key && entry.payload() == value));
    CHECK(keyspace.mean_deadline() == deadline);
  }
}

TEST_CASE("a sample finds the few due keys among many by looking at little else") {
  Graveyard graveyard;
  Keyspace keyspace(graveyard);
  for (int i = 0; i < 50'000; ++i) {
    put(keyspace, std::to_string(i), "", at(i % 5000 == 17 ? 100 : 900));
  }
  std::vector<Record*> due;
  Budget budget(25);
  keyspace.roster().sample_due(at(100), budget, due);
  CHECK(due.empty());
  keyspace.roster().sample_due(at(101), budget, due);
  CHECK(due.size() == 10);
  CHECK(keyspace.roster().earliest() == at(900));
}

TEST_CASE("many records of one size take what they need, and give all of it back") {
  const std::int64_t balance_before = heap::balance;
  const std::int64_t spare_before = heap::spare;
  {
    Graveyard graveyard;
    Keyspace keyspace(graveyard);
    const auto name = [](int i) { return std::to_string(100'000 + i); };
    const auto value = [&](int i) { return name(i) + std::string(108, 'v'); };
    constexpr int count = 40'000;
    for (int i = 0; i < count; ++i) put(keyspace, name(i), value(i), never);
    CHECK(keyspace.table().capacity() == 3 * 16384);
    CHECK(find(keyspace, name(count - 1)).record().allocated_bytes() == 16 + 6 + 114);

    SECTION("one that is edited moves to where it can grow") {
      Entry entry = find(keyspace, name(count - 1));
      entry.splice(114, 0, 1)[0] = '!';
      CHECK_FALSE(entry.record().pooled());
      CHECK(find(keyspace, name(count - 1)).payload() == value(count - 1) + "!");
    }
    SECTION("repacking closes the holes that removals leave") {
      for (int i = 0; i < count; ++i) {
        const Entry entry = find(keyspace, name(i));
        if (i % 4 != 0) keyspace.erase(&entry.record(), entry.hash());
      }
      CHECK(heap::spare - spare_before > 3'000'000);
      for (std::size_t slot = 0; slot < keyspace.size(); ++slot) {
        keyspace.repack(keyspace.roster()[slot], [](void* block, std::size_t) { return block; });
      }
      CHECK(heap::spare - spare_before < 300'000);
      int wrong = 0;
      for (int i = 0; i < count; i += 4) wrong += find(keyspace, name(i)).payload() != value(i);
      CHECK(wrong == 0);
    }
  }
  CHECK(heap::balance == balance_before);
  CHECK(heap::spare == spare_before);
}
