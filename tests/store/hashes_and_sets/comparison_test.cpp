#include "tests/support/comparison.h"

#include <catch2/catch.hpp>

namespace mayfly::test {
namespace {

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

/// What the members of one run look like, which decides the forms that collections take.
struct Population {
  std::size_t names;
  std::size_t percent_integers;
  std::size_t percent_long;
  std::size_t most_at_once;
};

constexpr Population populations[] = {{6, 30, 0, 3},  {8, 30, 10, 3},     {40, 100, 0, 6},
                                      {40, 98, 0, 6}, {900, 100, 0, 250}, {700, 50, 0, 200}};

class Generator {
 public:
  Generator(Dice& dice, const Population& population) : dice_(dice), population_(population) {}

  Probe on_hashes() {
    const std::string key = this->key();
    switch (dice_.below(14)) {
      case 0:
      case 1: return {Words{dice_.pick({"HSET", "HMSET"}), key} + pairs()};
      case 2: return {{"HSETNX", key, member(), value()}};
      case 3: return {{"HINCRBY", key, member(), value()}};
      case 4: return {{"HINCRBYFLOAT", key, member(), dice_.pick({"0.5", "-2", "1e3", "inf"})}};
      case 5: return {Words{dice_.pick({"HDEL", "HMGET"}), key} + members()};
      case 6: return {{dice_.pick({"HGET", "HEXISTS", "HSTRLEN"}), key, member()}};
      case 7: return {{dice_.pick({"HLEN", "HKEYS", "HVALS"}), key}, Match::unordered};
      case 8: return {{"HGETALL", key}, Match::unordered_pairs};
      case 9: return {{"HRANDFIELD", key}, Match::shape};
      case 10: return {Words{"HRANDFIELD", key, count()} + maybe({"WITHVALUES"}), Match::shape};
      case 11: return {scan("HSCAN", key) + Words{"NOVALUES"}, Match::unordered};
      case 12: return {scan("HSCAN", key), Match::unordered};
      default: return {Words{"HGETDEL", key} + fields(members())};
    }
  }

  Probe on_deadlines() {
    const std::string key = this->key();
    switch (dice_.below(9)) {
      case 0: return {Words{"HEXPIREAT", key, unix_seconds()} + conditions() + fields(members())};
      case 1:
        return {Words{"HPEXPIREAT", key, unix_seconds() + "700"} + conditions() +
                fields(members())};
      case 2:
        return {Words{dice_.pick({"HEXPIRE", "HPEXPIRE"}), key, "0"} + conditions() +
                fields(members())};
      case 3:
        return {Words{dice_.pick({"HPERSIST", "HEXPIRETIME", "HPEXPIRETIME"}), key} +
                fields(members())};
      case 4:
        return {Words{dice_.pick({"HTTL", "HPTTL"}), key} + fields(members()), Match::close_millis};
      case 5: return {Words{"HGETEX", key} + deadline("PERSIST") + fields(members())};
      case 6:
      case 7:
        return {Words{"HSETEX", key} + maybe({dice_.pick({"NX", "XX"})}) + deadline("KEEPTTL") +
                maybe({dice_.pick({"FNX", "FXX"})}) + fields(pairs(), 2)};
      default: return on_hashes();
    }
  }

  Probe on_sets() {
    const std::string key = this->key();
    switch (dice_.below(15)) {
      case 0:
      case 1:
      case 2: return {Words{"SADD", key} + members()};
      case 3: return {Words{dice_.pick({"SREM", "SMISMEMBER"}), key} + members()};
      case 4: return {{"SISMEMBER", key, member()}};
      case 5: return {{dice_.pick({"SCARD", "SMEMBERS"}), key}, Match::unordered};
      case 6: return {{"SMOVE", key, this->key(), member()}};
      case 7: return {Words{"SRANDMEMBER", key} + maybe({count()}), Match::shape};
      case 8: return {scan("SSCAN", key), Match::unordered};
      case 9:
      case 10: return {Words{dice_.pick({"SINTER", "SUNION", "SDIFF"})} + keys(), Match::unordered};
      case 11:
      case 12:
        return {Words{dice_.pick({"SINTERSTORE", "SUNIONSTORE", "SDIFFSTORE"}), key} + keys()};
      case 13: return {Words{"SINTERCARD"} + counted(keys()) + maybe({"LIMIT", count()})};
      default: return {{"SPOP", key, dice_.pick({"0", "0", "100000"})}, Match::unordered};
    }
  }

 private:
  std::string key() { return dice_.chance(3) ? "string" : dice_.name("k", 4); }
  std::string count() { return dice_.chance(80) ? dice_.number(-6, 12) : "400"; }
  std::string unix_seconds() { return dice_.chance(15) ? "1" : dice_.name("400000000", 4); }
  Words maybe(const Words& words) { return dice_.chance(35) ? words : Words(); }

  std::string member() {
    const std::size_t index = dice_.below(population_.names);
    if (dice_.chance(population_.percent_long)) return std::string(60 + 10 * index, 'x');
    if (!dice_.chance(population_.percent_integers))
      return index == 0 ? "" : dice_.pick({"0", "0", "user:", "user:0"}) + std::to_string(index);
    const auto magnitude = static_cast<std::int64_t>(index << (index % 7 * 8));
    return std::to_string(index % 2 == 0 ? magnitude : -magnitude);
  }
  std::string value() { return dice_.chance(3) ? "9223372036854775807" : member(); }

  Words several(std::size_t most, const std::function<Words()>& make) {
    Words words;
    for (std::size_t left = 1 + dice_.below(most); left > 0; --left) {
      words = std::move(words) + make();
    }
    return words;
  }
  Words keys() {
    return several(5, [this] { return Words{key()}; });
  }
  Words members() {
    return several(population_.most_at_once, [this] { return Words{member()}; });
  }
  Words pairs() {
    return several(population_.most_at_once, [this] { return Words{member(), value()}; });
  }
  Words conditions() {
    return maybe(several(2, [this] { return Words{dice_.pick({"NX", "XX", "GT", "LT"})}; }));
  }

  static Words counted(const Words& words, std::size_t width = 1) {
    return Words{std::to_string(words.size() / width)} + words;
  }
  static Words fields(const Words& words, std::size_t width = 1) {
    return Words{"FIELDS"} + counted(words, width);
  }
  Words deadline(const std::string& bare_word) {
    const Words choices[] = {{},
                             {bare_word},
                             {"EXAT", unix_seconds()},
                             {"PXAT", unix_seconds() + "200"},
                             {dice_.pick({"EX", "PX"}), "0"}};
    return choices[dice_.below(std::size(choices))];
  }
  Words scan(const std::string& command, const std::string& key) {
    return Words{command, key, "0", "COUNT", "100000"} + maybe({"MATCH", "*1*"});
  }

  Dice& dice_;
  Population population_;
};

void compare(Probe (Generator::*family)()) {
  std::uint64_t seed = 0;
  for (const Population& population : populations) {
    CHECK(differences(++seed, population.names < 100 ? 900 : 200, [&](Dice& dice) {
            if (dice.chance(1)) return Probe{{"SET", "string", "x"}};
            Probe probe = (Generator(dice, population).*family)();
            // Mutating these could make a valid command whose outcome is left to chance or timing.
            const bool touchy = probe.words[0] == "SPOP" || probe.words[0].ends_with("SCAN") ||
                                probe.words[0].ends_with("EX") ||
                                probe.words[0].ends_with("EXPIRE");
            if (!touchy && dice.chance(10)) probe.words = dice.mutate(probe.words);
            return probe;
          }) == "");
  }
}

std::vector<Probe> script_of(const Words& lines, Match match) {
  std::vector<Probe> script;
  for (const std::string& line : lines) script.push_back({words_of(line), match});
  return script;
}

TEST_CASE("hashes behave as in Valkey") { compare(&Generator::on_hashes); }
TEST_CASE("field deadlines behave as in Valkey") { compare(&Generator::on_deadlines); }
TEST_CASE("sets behave as in Valkey") { compare(&Generator::on_sets); }

TEST_CASE("lifetimes and malformed field commands are answered as in Valkey") {
  const Words heads = {"HEXPIRE k 900",
                       "HPEXPIRE k 900000",
                       "HEXPIRE k -1",
                       "HEXPIRE k x",
                       "HEXPIRE k 9223372036854775807",
                       "HEXPIRE k 900 NX GT",
                       "HEXPIRE k 900 soon",
                       "HGETEX k EX 900",
                       "HGETEX k PX -1",
                       "HGETEX k EX 1 EX 900",
                       "HGETEX k EX 1 PX 1",
                       "HGETEX k PERSIST EX 1",
                       "HGETEX k EX 1 PERSIST",
                       "HGETEX k EX",
                       "HGETEX k KEEPTTL",
                       "HSETEX k PX 900000",
                       "HSETEX k NX EX x",
                       "HSETEX k XX EX x",
                       "HSETEX k FNX EX x",
                       "HSETEX k FXX EX -1",
                       "HSETEX k NX XX",
                       "HSETEX k FXX FNX",
                       "HSETEX k XX XX",
                       "HSETEX k KEEPTTL EX 1",
                       "HSETEX k PERSIST"};
  Words lines;
  for (const char* const setup : {"HSET k a 1 b 2", "SDIFFSTORE k none", "SET k string"}) {
    for (const std::string& head : heads) {
      for (const char* const tail : {" FIELDS 1 a", " FIELDS 1 a b", " FIELDS 0 a b",
                                     " FIELDS x a b", " FIELDS -1 a b", " FIELD 1 a b"}) {
        lines.insert(lines.end(), {setup, head + tail, "HTTL k FIELDS 2 a b"});
      }
    }
  }
  CHECK(differences(script_of(lines, Match::close_seconds)) == "");
}

TEST_CASE("collections change form where Valkey's do, and keep their deadline") {
  Words lines;
  for (const std::string key : {"integers", "strings", "mixed", "hash"}) {
    for (int i = 0; i < 514; ++i) {
      const bool numeric = key == "integers" || (key == "mixed" && i != 50);
      const std::string member = (numeric ? " " : " m") + std::to_string(i * i);
      const std::string command = key == "hash" ? "HSET hash" : "SADD " + key;
      lines.push_back(command + member + (key == "hash" ? " v" : ""));
      lines.push_back(i == 0 ? "EXPIREAT " + key + " 4000000000" : "OBJECT ENCODING " + key);
    }
    lines.insert(lines.end(),
                 {"COPY " + key + " copy REPLACE", "EXPIRETIME copy", "SCARD copy", "HLEN copy"});
  }
  lines.insert(lines.end(), {"SUNIONSTORE mixed mixed strings", "EXPIRETIME mixed"});
  CHECK(differences(script_of(lines, Match::exact)) == "");
}

TEST_CASE("members stay whole as the prefix that they share shortens") {
  const Words members = {
      std::string(64, 'u'), std::string(63, 'u'), "uu12", "uu1", "uu-5", "u", "''", "12"};
  Words lines;
  for (const std::string& member : members) {
    lines.insert(lines.end(),
                 {"SADD k " + member, "SMEMBERS k", "SMISMEMBER k uu12 uu1 uu u 12 1 ''"});
  }
  for (const std::string& member : members)
    lines.insert(lines.end(), {"SREM k " + member, "SMEMBERS k"});
  CHECK(differences(script_of(lines, Match::exact)) == "");
}

TEST_CASE("SPOP and malformed scans are answered as in Valkey") {
  CHECK(differences(
            script_of({"SPOP k", "SPOP k 2", "SADD k a b c 1 2", "SPOP k", "SPOP k 2", "SPOP k -1",
                       "SPOP k 1 1", "SSCAN k x", "SSCAN k 0 NOVALUES", "SSCAN k 0 COUNT 0",
                       "HSCAN k 0", "SPOP k", "SPOP k", "SCARD k", "HSCAN k 0 x"},
                      Match::shape)) == "");
}

}  // namespace
}  // namespace mayfly::test
