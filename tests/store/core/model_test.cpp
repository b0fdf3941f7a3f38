#include <catch2/catch.hpp>
#include <set>

#include "resp/reader.h"
#include "tests/support/dice.h"

using namespace mayfly;
using namespace mayfly::test;
using namespace std::chrono_literals;
using store::Instant;
using store::Millis;

namespace {

/// Strings with deadlines, where a key goes the moment that it is due.
class Model {
 public:
  explicit Model(Instant now) : now_(now) {}

  void advance(Millis time) {
    now_ += time;
    std::erase_if(keys_, [this](const auto& key) {
      if (key.second.deadline < now_) expired.insert("expired " + key.first);
      return key.second.deadline < now_;
    });
  }

  std::string run(const Words& words) {
    const std::string& name = words[0];
    const std::string& key = words[1];
    const bool found = keys_.contains(key);
    if (name == "GET") return get(key);
    if (name == "MGET") return "*2\r\n" + get(key) + get(words[2]);
    if (name == "KEYS") return found ? bulks({key}) : bulks({});
    if (name == "TYPE") return found ? "+string\r\n" : "+none\r\n";
    if (name == "EXISTS") return integer(found);
    if (name == "DEL") return integer(std::int64_t(keys_.erase(key) + keys_.erase(words[2])));
    if (name == "APPEND") return integer(std::ssize(keys_[key].text += words[2]));
    if (name == "SET") return set(words);
    if (name == "MSETNX") return msetnx(words);
    if (!found)
      return name == "RENAME" ? error("ERR no such key") : integer(name == "PTTL" ? -2 : 0);
    return run_on(keys_[key], words);
  }

  std::size_t size() const { return keys_.size(); }

  std::multiset<std::string> expired;

 private:
  struct Value {
    std::string text;
    Instant deadline = store::never;
  };

  std::string get(const std::string& key) {
    return keys_.contains(key) ? bulk(keys_[key].text) : null;
  }

  std::string set(const Words& words) {
    const std::string option = words.size() > 3 ? words[3] : "";
    if (option == (keys_.contains(words[1]) ? "NX" : "XX")) return null;
    Value& value = keys_[words[1]];
    value.text = words[2];
    if (option == "KEEPTTL") return ok;
    value.deadline = option == "PX" ? now_ + Millis(std::stoi(words[4])) : store::never;
    return ok;
  }

  std::string msetnx(const Words& words) {
    if (keys_.contains(words[1]) || keys_.contains(words[3])) return integer(0);
    keys_[words[1]].text = words[2];
    keys_[words[3]].text = words[4];
    return integer(1);
  }

  std::string run_on(Value& value, const Words& words) {
    const std::string& name = words[0];
    const bool timed = value.deadline != store::never;
    if (name == "PTTL") return integer(timed ? (value.deadline - now_).count() : -1);
    if (name == "COPY") return integer(keys_.emplace(words[2], value).second);
    if (name == "RENAME") {
      keys_[words[2]] = value;
      keys_.erase(words[1]);
      return ok;
    }
    value.deadline = name == "PEXPIRE" ? now_ + Millis(std::stoi(words[2])) : store::never;
    return integer(timed || name == "PEXPIRE");
  }

  Instant now_;
  std::map<std::string, Value> keys_;
};

Words random_command(Dice& dice) {
  const std::size_t number = dice.below(300);
  const std::string key = "k" + std::to_string(number);
  const std::string other = "k" + std::to_string((number + 1 + dice.below(299)) % 300);
  const std::string value(dice.chance(2) ? 1500 : dice.below(40), char('a' + dice.below(26)));
  switch (dice.below(10)) {
    case 0: return {"SET", key, value, dice.pick({"NX", "XX", "KEEPTTL"})};
    case 1: return {dice.pick({"SET", "APPEND"}), key, value};
    case 2: return {"MSETNX", key, value, other, value};
    case 3: return {"PEXPIRE", key, dice.number(1, 100)};
    case 4: return {dice.pick({"MGET", "DEL", "RENAME", "COPY"}), key, other};
    case 5:
    case 6: return {"SET", key, value, "PX", dice.number(1, 100)};
    default: return {dice.pick({"GET", "TYPE", "EXISTS", "PTTL", "PERSIST", "GET", "KEYS"}), key};
  }
}

/// Takes the keys of one SCAN step, and returns the next cursor.
std::string scan_step(Rig& rig, const Words& command, std::set<std::string>& seen) {
  const std::string bytes = rig.send(command);
  std::string_view rest = bytes;
  const resp::Reply reply = resp::read_reply(rest).value();
  for (const resp::Reply& key : reply.elements.at(1).elements) seen.insert(key.text);
  REQUIRE(reply.elements[1].elements.size() <= std::stoul(command.at(3)));
  return reply.elements[0].text;
}

}  // namespace

TEST_CASE("keys expire once, never early, and are invisible from then on") {
  const std::size_t partitions = GENERATE(1U, 4U);
  const std::uint64_t seed = GENERATE(1U, 2U, 3U);
  CAPTURE(partitions, seed);
  Dice dice(seed);
  Rig rig(partitions);
  rig.record_events();
  Model model(rig.now());

  for (int round = 0; round < 2500; ++round) {
    std::vector<Words> pipeline(1 + dice.below(12));
    std::string expected;
    for (Words& command : pipeline) expected += model.run(command = random_command(dice));
    CAPTURE(round, pipeline);
    REQUIRE(rig.pipeline(pipeline) == expected);

    const Millis time(dice.chance(1) ? 90 : dice.between(0, 3));
    rig.advance(time);
    model.advance(time);
    if (dice.chance(20)) rig.reap_slice(1 + dice.below(40));
    const bool all_reaped = dice.chance(4);
    if (all_reaped) rig.reap();

    for (const std::string& event : rig.take_events()) {
      if (event.starts_with("expired ")) REQUIRE_FALSE(model.expired.extract(event).empty());
    }
    if (!all_reaped) continue;
    REQUIRE(model.expired.empty());
    REQUIRE(rig.run("DBSIZE") == integer(std::int64_t(model.size())));
  }
}

TEST_CASE("every command treats a key that is due as it treats an absent one") {
  const std::string command = GENERATE(
      "GETEX k PERSIST", "GETDEL k", "GETSET k 1", "SET k 2 GET", "SET k 2 IFEQ 5", "SETNX k 1",
      "DELIFEQ k 5", "MSETEX 1 k 1 XX", "STRLEN k", "GETRANGE k 0 -1", "SETRANGE k 2 x", "INCR k",
      "INCRBYFLOAT k 1", "TOUCH k", "UNLINK k", "MOVE k 1", "RENAMENX k j", "EXPIRETIME k",
      "SCAN 0", "RANDOMKEY", "OBJECT ENCODING k", "MEMORY USAGE k");
  CAPTURE(command);
  Rig due;
  Rig absent;
  due.run("SET k 5 PX 10");
  due.advance(11ms);
  due.record_events();
  absent.record_events();
  CHECK(due.run(command) == absent.run(command));
  CHECK(due.run("PTTL k") == absent.run("PTTL k"));
  Words events = absent.take_events();
  events.insert(events.begin(), "expired k");
  CHECK(due.take_events() == events);
}

TEST_CASE("SCAN returns every key that stays while tables grow and shrink") {
  Rig rig(GENERATE(1U, 4U));
  Dice dice(GENERATE(1U, 2U));
  std::set<std::string> lasting;
  for (int i = 0; i < 6000; ++i) {
    const std::string key = "k" + std::to_string(i);
    if (dice.chance(15)) lasting.insert(key);
    rig.send({"SET", key, "v", "PX", lasting.contains(key) ? "999999" : dice.number(1, 150)});
  }

  std::set<std::string> seen;
  std::string cursor = "0";
  int steps = 0;
  do {
    cursor = scan_step(rig, {"SCAN", cursor, "COUNT", dice.number(1, 20)}, seen);
    // Bursts of short-lived keys make the tables swell and drain.
    ++steps;
    if (steps % 100 == 10 && steps < 300) {
      for (int n = 0; n < 9000; ++n) rig.send({"PSETEX", "t" + std::to_string(n), "20", "v"});
    }
    const std::string moved = dice.name("k", 6000);
    if (lasting.contains(moved)) rig.send({"APPEND", moved, std::string(100, 'x')});
    rig.advance(1ms);
    dice.chance(10) ? rig.reap() : rig.reap_slice(64);
    REQUIRE(steps < 5000);
  } while (cursor != "0");
  CHECK(std::ranges::includes(seen, lasting));
}

TEST_CASE("a watched key that expires aborts EXEC, reaped or not") {
  Rig rig(GENERATE(1U, 4U));
  const bool reaped = GENERATE(false, true);
  const bool before_watch = GENERATE(false, true);
  rig.run("SET k v PX 10");
  rig.advance(before_watch ? 11ms : 10ms);
  rig.run("WATCH k");
  rig.advance(1ms);
  if (reaped) rig.reap();
  rig.run("MULTI");
  rig.run("SET other v");
  CHECK(rig.run("EXEC") == (before_watch ? "*1\r\n" + ok : null_array));
  CHECK(rig.run("EXISTS other") == integer(before_watch));
}

TEST_CASE("a key keeps its deadline, and is reaped, wherever it is moved") {
  Rig rig;
  for (const char* line :
       {"SET a v PX 10", "RENAME a b", "COPY b c DB 2", "MOVE b 1", "SWAPDB 1 3"}) {
    rig.run(line);
  }
  rig.record_events();
  rig.advance(10ms);
  rig.reap();
  CHECK(rig.take_events().empty());
  rig.advance(1ms);
  rig.reap();
  CHECK_THAT(rig.take_events(), Catch::UnorderedEquals(Words{"expired b", "expired c"}));
}

TEST_CASE("a value of any type and size is renamed, copied and moved whole") {
  const auto forms = GENERATE(table<std::string, std::string>({
      {"APPEND a", "STRLEN"},
      {"RPUSH a", "LLEN"},
      {"SADD a", "SCARD"},
      {"ZADD a 1", "ZCARD"},
      {"XADD a * f", "XLEN"},
  }));
  const std::string add = std::get<0>(forms);
  const std::string size = std::get<1>(forms);
  Rig rig;
  for (int left = GENERATE(2, 3000); left > 0; --left) rig.run(add + " m" + std::to_string(left));
  const std::string whole = rig.run(size + " a");
  REQUIRE(whole != integer(0));
  rig.run("SET b replaced");
  rig.run("RENAME a b");
  rig.run("COPY b a");
  rig.run(add + " another");
  rig.run("MOVE b 1");
  CHECK(rig.run(size + " a") != whole);
  CHECK(rig.run("DBSIZE") == integer(1));
  rig.run("FLUSHDB");
  rig.reap();
  rig.run("SELECT 1");
  CHECK(rig.run(size + " b") == whole);
}

TEST_CASE("a renamed or copied hash keeps the deadlines of its fields") {
  Rig rig;
  for (const char* line :
       {"HSET a f 1 g 2", "HPEXPIRE a 10 FIELDS 1 f", "RENAME a b", "COPY b c"}) {
    rig.run(line);
  }
  rig.record_events();
  rig.advance(11ms);
  rig.reap();
  CHECK_THAT(rig.take_events(), Catch::UnorderedEquals(Words{"hexpired b", "hexpired c"}));
}
