#include <catch2/catch.hpp>
#include <deque>

#include "store/store.h"
#include "store/types/list.h"
#include "tests/support/comparison.h"

using namespace mayfly::test;
using namespace mayfly::store;

namespace {

/// Texts on both sides of each boundary of the stored form.
std::string element(Dice& dice, std::size_t percent_long) {
  if (dice.chance(percent_long)) {
    const std::size_t sizes[] = {127, 128, 255, 256, 900, 900, 900, 3000, 8190, 16383, 16384};
    return std::string(sizes[dice.below(dice.chance(90) ? 7 : std::size(sizes))], 'x');
  }
  return dice.pick({"", "a", "b", "0", "00", "54", "55", "255", "256", "-1", "7up", "4294967296",
                    "9223372036854775807", "9223372036854775808", std::string("\0\xff", 2)});
}

Words list_command(Dice& dice, std::size_t most_pushed) {
  const std::string key = dice.chance(3) ? "text" : dice.name("list", 4);
  const std::string other = dice.chance(3) ? "text" : dice.name("list", 5);
  const auto value = [&] { return element(dice, most_pushed); };
  const auto index = [&] { return dice.chance(70) ? dice.number(-6, 6) : dice.number(-300, 300); };
  const auto end = [&] { return dice.pick({"LEFT", "right"}); };
  Words words;
  switch (dice.below(16)) {
    case 0: return {"LLEN", key};
    case 1: return {"LINDEX", key, index()};
    case 2: return {"LRANGE", key, index(), index()};
    case 3: return {"LSET", key, index(), value()};
    case 4: return {"LINSERT", key, dice.pick({"BEFORE", "after"}), value(), value()};
    case 5: return {"LREM", key, dice.number(-3, 3), value()};
    case 6: return {"LTRIM", key, dice.number(-1, 4), dice.number(-5, 0)};
    case 7: return {dice.pick({"LPOP", "RPOP"}), key};
    case 8: return {dice.pick({"LPOP", "RPOP"}), key, dice.number(0, 9)};
    case 9: return {"LMOVE", key, other, end(), end()};
    case 10: return {"RPOPLPUSH", key, other};
    case 11:
      words = {"LMPOP", "2", other, key, end()};
      if (dice.chance(50)) words.insert(words.end(), {"COUNT", dice.number(0, 5)});
      return words;
    case 12:
      words = {"LPOS", key, value()};
      while (dice.chance(60)) {
        words.insert(words.end(), {dice.pick({"RANK", "COUNT", "MAXLEN"}), index()});
      }
      return words;
    default:
      words = {dice.pick({"LPUSH", "RPUSH", "LPUSHX", "RPUSHX"}), key};
      for (std::size_t i = dice.below(most_pushed); i < most_pushed; ++i) words.push_back(value());
      return words;
  }
}

Words blocking_command(Dice& dice) {
  const std::string key = dice.name("list", 6);
  const std::string other = dice.chance(5) ? "text" : dice.name("list", 6);
  const std::string timeout = dice.pick({"0", "0.5", "100", "-1", "1e100"});
  switch (dice.below(4)) {
    case 0: return {dice.pick({"BLPOP", "BRPOP"}), key, other, timeout};
    case 1: return {"BLMOVE", key, other, "LEFT", dice.pick({"LEFT", "RIGHT"}), timeout};
    case 2: return {"BRPOPLPUSH", key, other, timeout};
    default: return {"BLMPOP", timeout, "2", key, other, "RIGHT", "COUNT", dice.number(1, 3)};
  }
}

Words contents(const List& list, ListEnd from) {
  Words texts;
  list.read(from, 0, list.size(), [&](std::string_view text) { texts.emplace_back(text); });
  return texts;
}

}  // namespace

TEST_CASE("list commands answer as Valkey's do") {
  const std::size_t most_pushed = GENERATE(3U, 30U);
  Dice dice(most_pushed);
  std::vector<Probe> script{{{"SET", "text", "a"}}};
  while (script.size() < 3000) {
    // In a transaction nothing blocks.
    const bool blocking = dice.chance(10);
    const Words words = blocking ? blocking_command(dice) : list_command(dice, most_pushed);
    if (blocking) script.push_back({{"MULTI"}});
    script.push_back({dice.chance(12) ? dice.mutate(words) : words});
    if (blocking) script.push_back({{"EXEC"}});
  }
  CHECK(differences(script) == "");
}

TEST_CASE("a new list is packed up to one size, whether pushed at once or one by one") {
  Rig rig;
  // With the first element, these come to just under and just over a run.
  for (std::size_t size = ListChunks::run_limit - 12; size <= ListChunks::run_limit; ++size) {
    const std::string last(size, 'v');
    rig.run("DEL together singly");
    rig.send({"RPUSH", "together", "a", last});
    rig.run("RPUSH singly a");
    rig.send({"RPUSH", "singly", last});
    CHECK(rig.run("OBJECT ENCODING together") == rig.run("OBJECT ENCODING singly"));
  }
}

TEST_CASE("a list holds what a deque would as it grows and shrinks") {
  Dice dice(GENERATE(1U, 2U, 3U));
  const std::int64_t balance = heap::balance;
  {
    Graveyard graveyard;
    Keyspace keyspace(graveyard);
    Entry entry(keyspace, Db{}, keyspace.insert("k", hash_of("k"), Type::list, 0, never),
                hash_of("k"));
    List list(entry);
    std::deque<std::string> model;
    std::size_t changes_of_form = 0;
    for (std::size_t step = 0; step < 12'000; ++step) {
      const bool was_boxed = entry.box() != nullptr;
      const std::string text = element(dice, 30);
      const std::size_t places[] = {0, model.size(), dice.below(model.size() + 1)};
      const std::size_t index = places[dice.below(3)];
      const auto at = model.begin() + static_cast<std::ptrdiff_t>(index);
      if (dice.chance(step / 2000 % 2 == 0 ? 95 : 50)) {
        list.insert(index, text);
        model.insert(at, text);
      } else if (dice.chance(70)) {
        const std::size_t count = std::min(model.size() - index, dice.below(step % 16 ? 4 : 90));
        list.erase(index, count);
        model.erase(at, at + static_cast<std::ptrdiff_t>(count));
      } else {
        const ListEnd end = dice.chance(50) ? ListEnd::left : ListEnd::right;
        const std::size_t most = dice.chance(10) ? SIZE_MAX : dice.below(5);
        std::size_t removed = 0;
        if (end == ListEnd::right) std::ranges::reverse(model);
        std::erase_if(model, [&](auto& each) {
          if (each != text || removed >= most) return false;
          ++removed;
          return true;
        });
        if (end == ListEnd::right) std::ranges::reverse(model);
        REQUIRE(list.remove(text, end, most) == removed);
      }
      changes_of_form += was_boxed != (entry.box() != nullptr);
      REQUIRE(list.size() == model.size());
      if (step % 50 != 0) continue;
      REQUIRE((contents(list, ListEnd::left) == Words(model.begin(), model.end())));
      REQUIRE((contents(list, ListEnd::right) == Words(model.rbegin(), model.rend())));
    }
    CHECK(changes_of_form > 2);
  }
  CHECK(heap::balance == balance);
}

TEST_CASE("a list gives memory back as elements leave its middle") {
  Rig rig(1);
  Words push{"RPUSH", "list"};
  for (int i = 0; i < 50'000; ++i) push.emplace_back(i % 100 == 0 ? "kept" : "soon to be removed");
  rig.run("SET another key");
  const std::size_t empty = rig.store().used_memory();
  rig.send(push);
  CHECK(rig.store().used_memory() - empty < 50'000 * 20);
  CHECK(rig.run("LREM list 0 'soon to be removed'") == integer(49'500));
  CHECK(rig.store().used_memory() - empty < 4000);
}
