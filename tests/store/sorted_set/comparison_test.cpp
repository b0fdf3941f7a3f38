#include "tests/support/comparison.h"

#include <catch2/catch.hpp>

using namespace mayfly::test;

namespace {

const std::string none;

/// Makes random commands. With few members the sets stay packed; with many they get indexed.
class Generator {
 public:
  Generator(Dice& dice, std::size_t members) : dice_(dice), members_(members) {}

  Probe by_score() {
    if (dice_.chance(12)) return {fill(key(), [&] { return score(); })};
    if (dice_.chance(3)) return {other_types()};
    if (dice_.chance(4)) return {random_pick(), Match::shape};
    switch (dice_.below(6)) {
      case 0: return spoil(add());
      case 1: return spoil(single());
      case 2: return spoil(rank_range());
      case 3: return spoil(bounded_range("SCORE", [&] { return score_bound(); }));
      case 4: return spoil(pop());
      default: return spoil(algebra());
    }
  }

  /// Ranges of names are defined only where all scores are the same.
  Probe by_name() {
    if (dice_.chance(20)) return {fill(key(), [] { return "7"; })};
    return spoil(bounded_range("LEX", [&] {
      return dice_.chance(25) ? dice_.pick({"-", "+", "[", "("})
                              : dice_.pick({"[", "("}) + member();
    }));
  }

 private:
  std::string key() { return dice_.name("k", 5); }
  std::string member() {
    if (dice_.chance(3)) return dice_.pick({"", "\xff", std::string("a\0b", 3)});
    if (members_ > 100 && dice_.chance(1)) return dice_.name(std::string(63, 'w'), 12);
    return dice_.name(dice_.chance(50) ? "m" : "", members_ / 2);
  }
  std::string score() {
    if (dice_.chance(75)) return dice_.number(-20, 20);
    return dice_.pick({"inf", "-inf", "+inf", "0.5", "-2.25", "127", "128", "-129", "65536",
                       "1800000000000", "-4294967297", "1e300"});
  }
  std::string score_bound() {
    return dice_.pick({"", "", "("}) + (dice_.chance(3) ? dice_.pick({"", "-1e999"}) : score());
  }
  std::string rank() {
    const auto reach = static_cast<std::int64_t>(dice_.chance(50) ? members_ : 3);
    return dice_.number(-reach, reach);
  }

  void maybe(Words& words, std::size_t percent, const Words& option) {
    if (dice_.chance(percent)) words.insert(words.end(), option.begin(), option.end());
  }
  Probe spoil(Words words) {
    if (dice_.chance(12)) words = dice_.mutate(words);
    // In a large set Valkey counts a negative offset from the far end, against its own manual.
    const auto limit = std::find(words.begin(), words.end() - 1, "LIMIT");
    if (members_ > 100 && limit != words.end() - 1 && limit[1].starts_with('-')) limit[1] = "0";
    return {words};
  }

  template <class Score>
  Words fill(const std::string& name, Score make_score) {
    Words words{"ZADD", name};
    for (std::size_t i = dice_.below(members_); i < members_; ++i) {
      words.insert(words.end(), {make_score(), member()});
    }
    return words;
  }

  Words other_types() {
    if (dice_.chance(50)) return {"DEL", key()};
    if (dice_.chance(20)) return {"SET", key(), "text"};
    Words words{"SADD", "plain"};
    for (std::size_t i = 0; i < members_ / 3; ++i) words.push_back(member());
    return dice_.chance(30) ? Words{"DEL", "plain"} : words;
  }

  Words random_pick() {
    Words words{"ZRANDMEMBER", key()};
    maybe(words, 80, {rank()});
    maybe(words, 50, {"WITHSCORES"});
    return words;
  }

  Words add() {
    Words words{"ZADD", key()};
    for (const char* option : {"NX", "xx", "GT", "LT", "CH", "INCR"}) maybe(words, 20, {option});
    maybe(words, 100, {score(), member()});
    maybe(words, 30, {score(), member(), score(), member()});
    return words;
  }

  Words single() {
    switch (dice_.below(7)) {
      case 0: return {"ZINCRBY", key(), score(), member()};
      case 1: return {"ZREM", key(), member(), member(), member()};
      case 2: return {"ZMSCORE", key(), member(), member()};
      case 3: return {"ZCARD", key()};
      case 4: return {dice_.pick({"ZRANK", "ZREVRANK"}), key(), member(), "WITHSCORE"};
      default: return {dice_.pick({"ZRANK", "ZREVRANK", "ZSCORE"}), key(), member()};
    }
  }

  Words rank_range() {
    if (dice_.chance(15)) return {"ZREMRANGEBYRANK", key(), rank(), rank()};
    Words words = dice_.chance(15) ? Words{"ZRANGESTORE", key()}
                                   : Words{dice_.pick({"ZRANGE", "ZRANGE", "ZREVRANGE"})};
    maybe(words, 100, dice_.chance(30) ? Words{key(), "0", "-1"} : Words{key(), rank(), rank()});
    maybe(words, 30, {"REV"});
    maybe(words, 5, {"LIMIT", "1", dice_.number(-2, 1)});
    maybe(words, 50, {"WITHSCORES"});
    return words;
  }

  template <class Bound>
  Words bounded_range(const std::string& kind, Bound bound) {
    if (dice_.chance(20)) {
      const std::string count = kind == "LEX" ? "ZLEXCOUNT" : "ZCOUNT";
      return {dice_.pick({count, "ZREMRANGEBY" + kind}), key(), bound(), bound()};
    }
    Words words{dice_.pick({"ZRANGEBY", "ZREVRANGEBY"}) + kind, key(), bound(), bound()};
    if (dice_.chance(60)) {
      words = dice_.chance(20) ? Words{"ZRANGESTORE", key()} : Words{"ZRANGE"};
      maybe(words, 100, {key(), bound(), bound(), "BY" + kind});
      maybe(words, 50, {"REV"});
    }
    maybe(words, 50, {"LIMIT", dice_.number(-1, 6), dice_.number(-2, 8)});
    maybe(words, kind == "LEX" ? 3 : 40, {"WITHSCORES"});
    return words;
  }

  Words pop() {
    const bool several_keys = dice_.chance(40);
    Words words = several_keys ? Words{"ZMPOP", "2", key(), key(), dice_.pick({"MIN", "max"})}
                               : Words{dice_.pick({"ZPOPMIN", "ZPOPMAX"}), key()};
    const std::string count = dice_.number(0, 12);
    maybe(words, 50, several_keys ? Words{"COUNT", count} : Words{count});
    return words;
  }

  Words algebra() {
    Words words{dice_.pick({"ZUNION", "ZINTER", "ZDIFF"})};
    const bool weighs = words[0] != "ZDIFF";
    if (dice_.chance(30)) words = {words[0] + "STORE", key()};
    if (dice_.chance(15)) words = {"ZINTERCARD"};
    const std::size_t inputs = 1 + dice_.below(3);
    words.push_back(std::to_string(inputs));
    Words weights{"WEIGHTS"};
    for (std::size_t i = 0; i < inputs; ++i) {
      words.push_back(dice_.chance(25) ? "plain" : key());
      // Positive, since Valkey may keep the -0 that other weights can give.
      weights.push_back(dice_.pick({"1", "2", "0.5", "inf"}));
    }
    const bool counts = words[0] == "ZINTERCARD";
    maybe(words, counts ? 60 : 2, {"LIMIT", dice_.number(-1, 8)});
    maybe(words, weighs && !counts ? 50 : 3, weights);
    maybe(words, weighs && !counts ? 50 : 3, {"AGGREGATE", dice_.pick({"SUM", "MIN", "max"})});
    maybe(words, words[0].ends_with("STORE") || counts ? 3 : 70, {"WITHSCORES"});
    return words;
  }

  Dice& dice_;
  std::size_t members_;
};

std::vector<Probe> script_of(const std::vector<std::pair<int, std::string>>& lines) {
  std::vector<Probe> script;
  script.reserve(lines.size());
  for (const auto& [client, line] : lines) script.push_back({words_of(line), Match::exact, client});
  return script;
}

}  // namespace

TEST_CASE("sorted-set commands answer as Valkey's do, packed and indexed") {
  const std::size_t members = GENERATE(12U, 400U);
  CHECK(differences(members, 5000,
                    [&](Dice& dice) { return Generator(dice, members).by_score(); }) == none);
  CHECK(differences(members, 1200,
                    [&](Dice& dice) { return Generator(dice, members).by_name(); }) == none);
}

TEST_CASE("blocking pops, scans and edge cases answer as Valkey's do") {
  CHECK(differences(script_of({
            {2, "BZPOPMIN a b 0"},
            {3, "BZPOPMAX b 0"},
            {4, "BZMPOP 0 2 c b MIN COUNT 2"},
            {1, "SET a text"},
            {1, "DEL a"},
            {1, "ZADD b 1 one 2 two 3 three 4 four 5.5 five"},
            {1, "BZPOPMAX a b 0"},
            {2, "BZMPOP 0 1 stored MAX"},
            {1, "ZADD b 1 one 2.5 two"},
            {1, "ZUNIONSTORE stored 1 b"},
            {1, "BZMPOP 0 2 a stored MIN COUNT 9"},
            {1, "MULTI"},
            {1, "BZPOPMIN a 0"},
            {1, "BZMPOP 0 1 a MIN"},
            {1, "EXEC"},
            {1, "SET text x"},
            {1, "BZPOPMIN a text 0"},
            {1, "BZPOPMIN b -1"},
            {1, "BZMPOP x 0 b MIN"},
            {1, "BZMPOP x 1 b MIN"},
            {1, "ZSCAN b 0"},
            {1, "ZSCAN b 0 MATCH t* COUNT 1"},
            {1, "ZSCAN b 0 NOSCORES"},
            {1, "ZSCAN b 0 NOVALUES"},
            {1, "ZSCAN b x"},
            {1, "ZSCAN a 0 NONSENSE"},
            {1, "ZSCAN text 0"},
            {1, "ZRANDMEMBER b -9223372036854775808"},
            {1, "ZRANDMEMBER b 9223372036854775807 WITHSCORES"},
            {1, "ZRANGE b -9223372036854775808 9223372036854775807 REV"},
            {1, "ZRANGEBYSCORE b -inf inf LIMIT 1 9223372036854775807"},
            {1, "ZRANGEBYLEX b [o (p"},
            {1, "ZADD c inf one -inf two"},
            {1, "ZINCRBY c -inf one"},
            {1, "ZUNION 2 b c WEIGHTS -1 0 WITHSCORES"},
            {1, "ZUNION 2 c c WEIGHTS -1 1 WITHSCORES"},
        })) == none);
}
