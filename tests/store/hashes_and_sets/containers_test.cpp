#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <set>

#include "store/types/set.h"

namespace mayfly::store {
namespace {

using Names = std::set<std::string>;

Names names_in(const SetTable& set) {
  Names names;
  set.members.for_each([&](const auto& member) { names.emplace(member.key()); });
  return names;
}

void fill(SetTable& set, int first, int end) {
  for (int i = first; i < end; ++i) set.add(std::to_string(i));
}

TEST_CASE("packed strings read back as they were written, and are found") {
  std::vector<std::string> texts = {"", "-", "-0", "01", "+1", "1.5", "9223372036854775808"};
  for (int shift = 0; shift < 64; ++shift) {
    texts.push_back(std::to_string(INT64_MAX >> shift));
    texts.push_back(std::to_string(INT64_MIN >> shift));
  }
  texts.insert(texts.end(), {"111", "112", "128", "-129"});
  for (const std::size_t size : {127U, 128U, 32767U, 32768U}) texts.emplace_back(size, '\xff');

  std::string bytes;
  for (const std::string& text : texts) {
    const packed::Item item(text);
    bytes.resize(bytes.size() + item.size());
    item.write(&bytes[bytes.size() - item.size()]);
  }
  packed::Cursor cursor(bytes);
  for (const std::string& text : texts) {
    packed::Cursor search(bytes);
    REQUIRE(search.seek(packed::Item(text)));
    CHECK(search.offset() == cursor.offset());
    CHECK(cursor.next().view() == text);
  }
  CHECK(cursor.done());
  CHECK_FALSE(packed::Cursor(bytes).seek(packed::Item("absent")));
  CHECK(packed::Item("111").size() == 1);
  CHECK(packed::Item("-32768").size() == 3);
}

TEST_CASE("a member table agrees with std::set as it grows and shrinks, and frees all it took") {
  const std::int64_t before = heap::balance;
  {
    std::mt19937 random(1);
    SetTable set;
    Names model;
    for (const unsigned adds_in_16 : {15U, 0U, 8U, 1U}) {
      for (int step = 0; step < 60'000; ++step) {
        const std::string name = std::to_string(random() % 20'000);
        const bool agrees = random() % 16 < adds_in_16 ? set.add(name) == model.insert(name).second
                                                       : (set.members.extract(name) != nullptr) ==
                                                             (model.erase(name) == 1);
        if (!agrees) FAIL("step " << step);
      }
      CHECK(set.members.size() == model.size());
      CHECK(names_in(set) == model);
      const auto copy = set.clone();
      CHECK(std::ranges::all_of(model, [&](const std::string& name) {
        return static_cast<SetTable&>(*copy).members.find(name) != nullptr;
      }));
    }
    while (set.members.size() > 0) model.erase(std::string(set.members.extract_random()->key()));
    CHECK(model.empty());
  }
  CHECK(heap::balance == before);
}

TEST_CASE("a scan shows every member that stays while the table grows and shrinks") {
  SetTable set;
  fill(set, 0, 1000);
  Names unseen = names_in(set);
  std::uint64_t cursor = 0;
  int calls = 0;
  do {
    cursor = set.members.scan(cursor, 40,
                              [&](const auto& member) { unseen.erase(std::string(member.key())); });
    if (++calls % 2 == 1) fill(set, 1000, 6000);
    for (int i = 1000; calls % 2 == 0 && i < 6000; ++i) set.members.extract(std::to_string(i));
  } while (cursor != 0);
  CHECK(unseen.empty());
  CHECK(calls > 20);
}

TEST_CASE("random picks are even across segments of unequal size") {
  SetTable set;
  fill(set, 0, 1400);
  std::map<const void*, int> picks;
  for (int i = 0; i < 1400 * 200; ++i) ++picks[set.members.random()];
  double chi_square = 0;
  for (const auto& [member, count] : picks) chi_square += (count - 200) * (count - 200) / 200.0;
  CHECK(picks.size() == 1400);
  CHECK(chi_square < 1400 + 8 * 53);  // Eight standard deviations.
}

TEST_CASE("a large table costs under 11 bytes a member, even filled in another's order") {
  SetTable source;
  fill(source, 0, 200'000);
  const std::int64_t before = heap::balance;
  SetTable set;
  source.members.for_each([&](const auto& member) { set.add(member.key()); });
  CHECK(heap::balance - before < 200'000 * (8 + 11));

  int slices = 1;
  for (Budget budget(1000); !set.dismantle(budget); budget = Budget(1000)) ++slices;
  CHECK(slices >= 100);
}

}  // namespace
}  // namespace mayfly::store
