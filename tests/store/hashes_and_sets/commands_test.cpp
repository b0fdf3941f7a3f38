#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "resp/reader.h"
#include "store/heap.h"
#include "store/types/hash_table.h"
#include "tests/support/rig.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;

resp::Reply decoded(const std::string& bytes) {
  std::string_view rest = bytes;
  return resp::read_reply(rest).value();
}

std::set<std::string> distinct(const resp::Reply& reply) {
  std::set<std::string> texts;
  for (const resp::Reply& element : reply.elements) texts.emplace(element.text);
  return texts;
}

/// Fills the set "s" and the hash "h" with the same names.
std::set<std::string> fill(Rig& rig, const std::string& prefix, std::size_t count) {
  std::set<std::string> names;
  while (names.size() < count) {
    const std::string name = *names.insert(prefix + std::to_string(names.size())).first;
    rig.send({"SADD", "s", name});
    rig.send({"HSET", "h", name, name});
  }
  return names;
}

TEST_CASE("a field lasts through its deadline, and the key goes with its last field") {
  const bool reaped = GENERATE(false, true);
  Rig rig;
  rig.run("HSETEX h PX 100 FIELDS 2 a 1 b 2");
  rig.run("HPEXPIRE h 200 FIELDS 1 b");
  rig.record_events();
  const auto after = [&](store::Millis time) {
    rig.advance(time);
    reaped ? rig.reap() : void(rig.run("HLEN h"));
    return rig.take_events();
  };
  CHECK(after(100ms).empty());
  CHECK(after(1ms) == Words{"hexpired h"});
  CHECK(rig.run("HGETALL h") == bulks({"b", "2"}));
  CHECK(after(100ms) == Words{"hexpired h", "del h"});
  CHECK(rig.run("HLEN h") == integer(0));
}

TEST_CASE("HSET and HPERSIST clear a field's deadline, while increments and KEEPTTL keep it") {
  Rig rig;
  rig.run("HSETEX h PX 100 FIELDS 5 set 1 persisted 1 counted 111 float 1 kept 1");
  rig.run("HSET h set 2");
  rig.run("HPERSIST h FIELDS 1 persisted");
  rig.run("HINCRBY h counted 9000000000000");
  rig.run("HINCRBYFLOAT h float 0.5");
  rig.run("HSETEX h KEEPTTL FIELDS 1 kept " + std::string(300, 'x'));
  rig.advance(101ms);
  rig.reap();
  CHECK(distinct(decoded(rig.run("HKEYS h"))) == std::set<std::string>{"persisted", "set"});
}

TEST_CASE("a hash table agrees with a model as fields are set, removed, copied and expired") {
  using store::Instant;
  const unsigned names = GENERATE(10U, 90U, 3000U);
  const std::int64_t before = store::heap::balance;
  {
    std::mt19937 random(2);
    auto box = store::HashTable().clone();
    std::map<std::string, std::pair<std::string, Instant>> model;
    for (Instant now; now < Instant(names > 100 ? 20ms : 400ms); now += 1ms) {
      auto& table = static_cast<store::HashTable&>(*box);
      for (int step = 0; step < (names > 100 ? 1500 : 50); ++step) {
        const std::string name = std::to_string(random() % names);
        const Instant deadline =
            random() % 3 == 0 ? store::never : now + store::Millis(random() % 14);
        model[name] = {std::string(random() % 150, '7'), deadline};
        table.set(name, model[name].first, deadline);
        if (random() % 4 == 0 && table.remove(name)) model.erase(name);
      }
      for (Instant last; table.next_due() < now;) {
        store::Budget budget(10);
        const std::size_t size = table.fields().size();
        table.expire_fields(now, budget, [&](auto name, auto value, Instant deadline) {
          const bool as_set = model[std::string(name)] == std::pair(std::string(value), deadline);
          if (!as_set || deadline < std::exchange(last, deadline)) FAIL(name);
        });
        REQUIRE(size - table.fields().size() <= 10);
      }
      std::erase_if(model, [&](const auto& field) { return field.second.second < now; });
      decltype(model) held;
      table.fields().for_each([&](const auto& field) {
        held[std::string(field.key())] = {std::string(field.value().view()), field.deadline()};
      });
      REQUIRE((held == model));
      if (random() % 4 == 0) box = table.clone();
    }
    int slices = 1;
    for (store::Budget budget(50); !box->dismantle(budget); budget = store::Budget(50)) ++slices;
    CHECK(slices > static_cast<int>(names / 1000));
  }
  CHECK(store::heap::balance == before);
}

TEST_CASE("random picks, pops and scans give true members, in every form") {
  const std::string prefix = GENERATE("", "m");
  const std::size_t size = GENERATE(20U, 1500U);
  Rig rig;
  const std::set<std::string> names = fill(rig, prefix, size);

  for (const std::string command : {"SRANDMEMBER s ", "HRANDFIELD h "}) {
    for (const std::size_t count : {size / 10, size - 1}) {
      const auto picked = distinct(decoded(rig.run(command + std::to_string(count))));
      CHECK(picked.size() == count);
      CHECK(std::ranges::includes(names, picked));
    }
    CHECK(distinct(decoded(rig.run(command + "-" + std::to_string(size * 30)))) == names);
  }

  for (const std::string command : {"SSCAN s ", "HSCAN h "}) {
    std::set<std::string> seen;
    std::string cursor = "0";
    do {
      const resp::Reply page = decoded(rig.run(command + cursor));
      seen.merge(distinct(page.elements.at(1)));
      cursor = page.elements.at(0).text;
    } while (cursor != "0");
    CHECK(seen == names);
  }

  auto popped = distinct(decoded(rig.run("SPOP s " + std::to_string(size - 2))));
  popped.emplace(decoded(rig.run("SPOP s")).text);
  popped.merge(distinct(decoded(rig.run("SMEMBERS s"))));
  CHECK(popped == names);
  CHECK(rig.run("SCARD s") == integer(1));
}

}  // namespace
}  // namespace mayfly::test
