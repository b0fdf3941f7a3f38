#include "tests/support/comparison.h"

#include <catch2/catch.hpp>

using namespace mayfly::test;

namespace {

/// Makes stream commands whose IDs lie near those added lately. None depends on the clock.
class StreamCommands {
 public:
  StreamCommands(std::uint64_t seed, std::size_t percent_added)
      : dice_(seed), percent_added_(percent_added) {}

  Probe next() {
    key_ = dice_.chance(2) ? "text" : dice_.name("s", dice_.chance(95) ? 2 : 20);
    Probe probe = dice_.chance(percent_added_) ? add() : dice_.chance(40) ? entries() : groups();
    if (dice_.chance(12)) probe.words = dice_.mutate(probe.words);
    return probe;
  }

 private:
  std::string id() {
    if (dice_.chance(4)) return dice_.pick({"-", "+", "0", "0-0", "$", "1-2-3", "-1", "(", "1-*"});
    const std::int64_t back = dice_.between(0, dice_.chance(70) ? 12 : 400);
    return std::to_string(std::max<std::int64_t>(millis_ - back, 0)) + dice_.pick({"", "-0", "-1"});
  }
  std::string bound(const std::string& open) {
    return dice_.chance(30) ? open : dice_.pick({"", "", "("}) + id();
  }
  std::string group() { return dice_.name("g", 2); }
  std::string consumer() { return dice_.name("c", 3); }
  std::string count() { return dice_.number(-1, 6); }
  Words maybe(const Words& words, std::size_t percent = 40) {
    return dice_.chance(percent) ? words : Words{};
  }
  static Probe join(std::initializer_list<Words> parts, Match match = Match::exact) {
    Probe probe{{}, match};
    for (const Words& part : parts) probe.words.insert(probe.words.end(), part.begin(), part.end());
    return probe;
  }

  Words trimming() {
    return join({dice_.chance(70) ? Words{"MAXLEN"} : Words{"MINID"},
                 maybe({"="}),
                 {dice_.number(0, millis_)},
                 maybe({"LIMIT", count()}, 10)})
        .words;
  }

  Probe add() {
    millis_ += dice_.between(0, 1);
    const std::string value = dice_.pick({"", "v", "7", "-300", std::string(200, 'x')});
    return join({{"XADD", key_},
                 maybe({"NOMKSTREAM"}, 10),
                 maybe(trimming(), 3),
                 {std::to_string(millis_) + dice_.pick({"-*", "-*", "-1", ""}), "name", value},
                 maybe({dice_.pick({"name", "12", ""}), "more"}, 20)});
  }

  Probe entries() {
    const Words counted = maybe({"COUNT", count()}, 70);
    switch (dice_.below(12)) {
      case 0: return {{"XLEN", key_}};
      case 1:
      case 2: return join({{"XRANGE", key_, bound("-"), bound("+")}, counted});
      case 3:
      case 4: return join({{"XREVRANGE", key_, bound("+"), bound("-")}, counted});
      case 5: return {{"XDEL", key_, id(), id()}};
      case 6: return join({{"XTRIM", key_}, trimming()});
      case 7:
        return join({{"XSETID", key_, id()},
                     maybe({"ENTRIESADDED", dice_.number(-1, 500)}),
                     maybe({"MAXDELETEDID", id()})});
      case 8:
        return join({{"XINFO", "STREAM", key_}, maybe({"FULL"}), maybe(counted)},
                    Match::close_millis);
      case 9: return join({{"XREAD"}, counted, {"STREAMS", key_, dice_.pick({"+", "$", ">"})}});
      default: return join({{"XREAD"}, counted, {"STREAMS", key_, dice_.name("s", 3), id(), id()}});
    }
  }

  Probe groups() {
    const Words counted = maybe({"COUNT", count()}, 70);
    const Words entries_read = maybe({"ENTRIESREAD", count()}, 20);
    const Words reader = join({{"XREADGROUP", "GROUP", group(), consumer()}, counted}).words;
    const std::string idle = dice_.pick({"0", "0", "-5", "100000", "900000"});
    switch (dice_.below(18)) {
      case 0:
        return join({{"XGROUP", "CREATE", key_, group(), id()}, maybe({"MKSTREAM"}), entries_read});
      case 1: return join({{"XGROUP", "SETID", key_, group(), id()}, entries_read});
      case 2: return {{"XGROUP", "DESTROY", key_, dice_.name("g", 12)}};
      case 3:
        return {
            {"XGROUP", dice_.pick({"CREATECONSUMER", "DELCONSUMER"}), key_, group(), consumer()}};
      case 4: return {{"XACK", key_, group(), id(), id(), id()}};
      case 5: return {{"XPENDING", key_, group()}};
      case 6:
      case 7:
        return join({{"XPENDING", key_, group()},
                     maybe({"IDLE", idle}),
                     {bound("-"), bound("+"), count()},
                     maybe({consumer()})},
                    Match::close_millis);
      case 8:
      case 9:
        return join({{"XCLAIM", key_, group(), consumer(), idle, id(), id()},
                     maybe({"FORCE"}),
                     maybe({"JUSTID"}),
                     maybe({"IDLE", "500000"}),
                     maybe({"TIME", "20000"}, 10),
                     maybe({"RETRYCOUNT", count()}),
                     maybe({"LASTID", id()}, 10)});
      case 10:
        return join({{"XAUTOCLAIM", key_, group(), consumer(), idle, bound("-")},
                     counted,
                     maybe({"JUSTID"})});
      case 11:
      case 12: return {{"XINFO", "GROUPS", key_}};
      case 13: return {{"XINFO", "CONSUMERS", key_, group()}, Match::close_millis};
      case 14: return join({reader, {"STREAMS", key_, dice_.name("s", 2), id(), ">"}});
      default: return join({reader, maybe({"NOACK"}, 10), {"STREAMS", key_, ">"}});
    }
  }

  Dice dice_;
  std::size_t percent_added_;
  std::string key_;
  std::int64_t millis_ = 1;
};

std::vector<Probe> script_of(const Words& lines) {
  std::vector<Probe> script;
  for (const std::string& line : lines) script.push_back({words_of(line)});
  return script;
}

}  // namespace

TEST_CASE("stream commands answer as Valkey's do") {
  const std::size_t percent_added = GENERATE(10U, 20U, 55U);
  StreamCommands commands(percent_added, percent_added);
  std::vector<Probe> script{{{"SET", "text", "a"}}};
  while (script.size() < 3000) script.push_back(commands.next());
  // Valkey looks a stream up twice in one read, and announces each miss.
  CHECK(differences(script, "EAn") == "");
}

TEST_CASE("IDs at the ends of their range behave as in Valkey") {
  const std::string most = "18446744073709551615";
  const std::string top = most + "-" + most;
  CHECK(differences(script_of({"XADD s 0-* a b",
                               "XADD s 5-" + most + " a b",
                               "XADD s 5-* a b",
                               "XADD s " + most + "-3 a b",
                               "XADD s * a b",
                               "XADD s " + top + " a b",
                               "XADD s * a b",
                               "XADD s " + most + "0 a b",
                               "XRANGE s - +",
                               "XRANGE s (5-" + most + " (" + top,
                               "XRANGE s (" + top + " +",
                               "XREVRANGE s (0-0 -",
                               "XREAD STREAMS s " + top,
                               "XREAD STREAMS s +",
                               "XGROUP CREATE s g 0",
                               "XREADGROUP GROUP g c STREAMS s >",
                               "XREADGROUP GROUP g c STREAMS s >",
                               "XAUTOCLAIM s g d 0 -",
                               "XTRIM s MINID " + top,
                               "XTRIM s MAXLEN 0",
                               "XLEN s"})) == "");
}

TEST_CASE("blocked readers get the replies and cause the events that they do in Valkey") {
  const auto from = [](int client, const std::string& line) {
    return Probe{words_of(line), Match::exact, client};
  };
  CHECK(differences({from(1, "XGROUP CREATE a g $ MKSTREAM"), from(1, "XADD b 1-1 n old"),
                     from(2, "XREAD BLOCK 0 STREAMS b a $ $"), from(3, "XREAD BLOCK 0 STREAMS a +"),
                     from(4, "XREADGROUP GROUP g ann BLOCK 0 STREAMS a >"),
                     from(5, "XREADGROUP GROUP g bob BLOCK 0 STREAMS a >"),
                     from(1, "XADD a 2-1 n new"), from(1, "XGROUP DELCONSUMER a g bob"),
                     from(1, "XINFO GROUPS a"), from(1, "XGROUP DESTROY a g"),
                     from(1, "XREAD BLOCK -1 STREAMS a $"), from(1, "XREAD BLOCK 0.5 STREAMS a $"),
                     from(1, "XREAD BLOCK 9223372036854775807 STREAMS a $"), from(1, "MULTI"),
                     from(1, "XREAD BLOCK 0 STREAMS a $"), from(1, "EXEC")},
                    "EAn") == "");
}
