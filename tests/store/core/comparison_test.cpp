#include "tests/support/comparison.h"

#include <catch2/catch.hpp>

using namespace mayfly::test;

namespace {

/// A command's form. Each word in angle brackets stands for a random value, and `a|b` for a choice,
/// in which `_` is a space.
struct Form {
  std::string text;
  Match match = Match::exact;
};

std::string fill(Dice& dice, const std::string& word) {
  if (word == "<key>") return dice.name("k", 8);
  if (word == "<value>") {
    return dice.pick({"''", "a", "b", "7", "-12", "1.5", "9223372036854775807", "010",
                      std::string(dice.below(60), 'v') + "v", std::string(1100, 'w')});
  }
  if (word == "<index>") return dice.number(-9, 9);
  if (word == "<step>") return dice.pick({"1", "-5", "1000", "-9223372036854775808", "x"});
  if (word == "<db>") return dice.pick({"0", "0", "1", "15", "16", "-1"});
  // Far enough apart that the clock decides no comparison.
  if (word == "<at>") return dice.pick({"5", "4000000000", "5000000000", "9223372036854775807"});
  if (word == "<pat>") return dice.pick({"5", "4000000000499", "4500000000500", "0"});
  if (word == "<in>") return dice.pick({"1000000", "20000000", "0", "-3", "9223372036854775807"});
  if (word == "<lifetime>") {
    const std::string option = dice.pick({"EX", "px", "EXAT", "PXAT", "KEEPTTL", "PERSIST", ""});
    if (option == "EXAT" || option == "PXAT") {
      return option + " " + fill(dice, option == "EXAT" ? "<at>" : "<pat>");
    }
    return option.size() == 2 ? option + " " + fill(dice, "<in>") : option;
  }
  Words choices(1);
  for (const char c : word) {
    if (c == '|') choices.emplace_back();
    if (c != '|') choices.back() += c == '_' ? ' ' : c;
  }
  return dice.pick(choices);
}

Probe fill(Dice& dice, const std::vector<Form>& forms) {
  const Form& form = forms[dice.below(forms.size())];
  std::string line;
  for (const std::string& word : words_of(form.text)) line += fill(dice, word) + " ";
  return {words_of(line), form.match};
}

/// Whether a mutation could give it a deadline so near that the two clocks might disagree.
bool takes_lifetime(const Words& words) {
  return std::ranges::any_of(words, [](const std::string& word) {
    return word == "EX" || word == "px" || word.ends_with("SETEX") || word.ends_with("EXPIRE");
  });
}

std::string differences_in(std::uint64_t seed, std::size_t count, const std::vector<Form>& forms,
                           const std::string& notify = "EAnm") {
  const auto generate = [&](Dice& dice) {
    Probe probe = fill(dice, forms);
    if (dice.chance(12) && !takes_lifetime(probe.words)) probe.words = dice.mutate(probe.words);
    return probe;
  };
  return differences(seed, count, generate, notify);
}

/// A line may start with its client's number.
std::string differences_in(const Words& lines) {
  std::vector<Probe> script;
  for (const std::string& line : lines) {
    const bool numbered = line[0] >= '1' && line[0] <= '9';
    script.push_back(
        {words_of(line.substr(numbered ? 1 : 0)), Match::exact, numbered ? line[0] - '0' : 1});
  }
  return differences(script);
}

const std::vector<Form> strings = {
    {"GET|GETDEL|STRLEN|INCR|DECR <key>"},
    {"SET <key> <value>"},
    {"SET <key> <value> ||NX|xx|IFEQ_a|IFEQ_7 <lifetime> |GET"},
    {"SET <key> <value> NX|XX|GET|IFEQ_a <lifetime> NX|XX|GET|IFEQ_b| <lifetime>"},
    {"SETNX|GETSET|DELIFEQ|APPEND <key> <value>"},
    {"SETEX|PSETEX <key> <in> <value>"},
    {"GETEX <key> <lifetime> |||PERSIST|NX"},
    {"MGET <key> <key> <key>"},
    {"MSET|MSETNX <key> <value> <key> <value>"},
    {"MSETEX 2|2|2|1|3|0|x <key> <value> <key> <value> ||NX|XX|NX_XX|GET "
     "|KEEPTTL|EX_1000000|px_0|PERSIST|EX_5_KEEPTTL"},
    {"GETRANGE|SUBSTR <key> <index> <index>"},
    {"SETRANGE <key> -1|0|3|70|536870912|9223372036854775807 <value>"},
    {"INCRBY|DECRBY <key> <step>"},
    {"INCRBYFLOAT <key> 0.1|-2.5|1e3|inf|x|3"},
    {"TTL <key>", Match::close_seconds},
    {"DEL <key> <key>"},
};

const std::vector<Form> keys = {
    {"SET <key> <value> ||EXAT_4200000000"},
    {"MSET <key> a <key> b <key> c"},
    {"GET|TYPE|PERSIST|EXPIRETIME|PEXPIRETIME <key>"},
    {"DEL|UNLINK|EXISTS|TOUCH <key> <key> |k1"},
    {"RENAME|RENAMENX <key> <key>"},
    {"COPY <key> <key> |REPLACE"},
    {"COPY <key> <key> DB <db> |REPLACE"},
    {"MOVE <key> <db>"},
    {"SELECT <db>"},
    {"SWAPDB <db> <db>"},
    {"EXPIREAT <key> <at> |NX|XX|GT|LT |||NX|XX|GT|LT"},
    {"PEXPIREAT <key> <pat> |NX|XX|GT|LT"},
    {"KEYS *|k[1-4]|k?|*[^2]|x", Match::unordered},
    {"SCAN 0 COUNT 100 |MATCH_k[0-3] |TYPE_string|TYPE_list|TYPE_x|NOVALUES|NOSCORES",
     Match::unordered},
    {"RANDOMKEY", Match::shape},
    {"DBSIZE|DBSIZE|DBSIZE|DBSIZE|FLUSHDB|FLUSHALL_ASYNC|FLUSHDB_SYNC"},
    {"OBJECT REFCOUNT|FREQ|IDLETIME|ENCODING <key>", Match::shape},
    {"MEMORY USAGE <key> |SAMPLES_5", Match::shape},
};

}  // namespace

TEST_CASE("strings behave as in Valkey") { CHECK(differences_in(1, 5000, strings) == ""); }

TEST_CASE("keys and databases behave as in Valkey") {
  const auto generate = [](Dice& dice) {
    Probe probe = fill(dice, keys);
    // A SCAN that stops early or starts elsewhere goes by each server's own order.
    if (probe.words[0] != "SCAN" && dice.chance(12)) probe.words = dice.mutate(probe.words);
    return probe;
  };
  CHECK(differences(2, 5000, generate) == "");
}

TEST_CASE("relative deadlines behave as in Valkey") {
  CHECK(differences_in(3, 600,
                       {{"SET <key> a"},
                        {"EXPIRE|PEXPIRE <key> <in> |NX|XX"},
                        {"TTL <key>", Match::close_seconds},
                        {"EXPIRETIME <key>", Match::close_seconds},
                        {"PTTL|PEXPIRETIME <key>", Match::close_millis}}) == "");
}

TEST_CASE("each class of notification is chosen as in Valkey") {
  const std::string notify = GENERATE("KEA", "Kg", "E$", "Exn", "Km", "A");
  CHECK(differences_in(4, 150, strings, notify) == "");
}

TEST_CASE("transactions behave as in Valkey") {
  const std::vector<Form> forms = {
      {"MULTI|MULTI|EXEC|EXEC|EXEC|DISCARD|UNWATCH"},
      {"MULTI|EXEC|EXEC|PING|ECHO_a|DBSIZE"},
      {"WATCH <key> |k0"},
      {"GET|INCR|DEL|PERSIST|GETDEL <key>"},
      {"MSET|MSETNX <key> <value> <key> 1"},
      {"RENAME|MGET|COPY <key> <key>"},
      {"SELECT_0|SELECT_1|MOVE_k1_1|SWAPDB_0_1|FLUSHDB|PEXPIREAT_k2_5|NOSUCH|GET|RESET"},
  };
  const auto generate = [&](Dice& dice) {
    Probe probe = fill(dice, forms);
    probe.client = static_cast<int>(dice.between(1, 2));
    return probe;
  };
  CHECK(differences(5, 4000, generate) == "");
}

TEST_CASE("publish and subscribe behave as in Valkey") {
  const std::vector<Form> listening = {
      {"SUBSCRIBE|UNSUBSCRIBE a|b|c |a|b"},
      {"PSUBSCRIBE|PUNSUBSCRIBE a*|[bc]"},
      {"PING|PING_x|GET_k|PUBLISH_a_self|SUBSCRIBE"},
  };
  const std::vector<Form> publishing = {
      {"PUBLISH a|b|c|ab <value>"},
      {"PUBSUB CHANNELS ?|[ab]|a_b", Match::unordered},
      {"PUBSUB NUMSUB|NUMSUB_a_c|NUMPAT|NUMPAT_x|NOSUCH"},
  };
  const auto generate = [&](Dice& dice) {
    const auto client = static_cast<int>(dice.between(1, 3));
    Probe probe = fill(dice, client == 1 ? publishing : listening);
    probe.client = client;
    return probe;
  };
  CHECK(differences(6, 1500, generate) == "");
  CHECK(differences_in({"UNSUBSCRIBE", "SUBSCRIBE a", "PSUBSCRIBE b*", "UNSUBSCRIBE",
                        "PUNSUBSCRIBE", "PUNSUBSCRIBE", "SUBSCRIBE a", "RESET", "2 PUBLISH a x"}) ==
        "");
}

TEST_CASE("connection and server commands answer as in Valkey") {
  CHECK(differences_in({"PING",
                        "PING a",
                        "PING a b",
                        "ECHO",
                        "ECHO a",
                        "AUTH a",
                        "AUTH a b",
                        "AUTH default b",
                        "AUTH a b c",
                        "HELLO 4",
                        "HELLO x",
                        "HELLO 3 x",
                        "HELLO 3 AUTH a b",
                        "HELLO 3 SETNAME 'a b'",
                        "HELLO 3 SETNAME",
                        "SELECT 4294967296",
                        "SWAPDB 0 4294967296",
                        "MOVE a 4294967296",
                        "COPY a b DB 4294967296",
                        "SHUTDOWN x",
                        "SHUTDOWN ABORT",
                        "INFO nosuch",
                        "INFO cluster",
                        "TIME x",
                        "READONLY",
                        "READWRITE",
                        "SCAN x",
                        "SCAN -1",
                        "SCAN ''",
                        "SCAN 0 COUNT 0",
                        "SCAN 0 COUNT x",
                        "SCAN 0 MATCH",
                        "SCAN 18446744073709551616"}) == "");
  CHECK(differences_in({"CLIENT", "CLIENT x", "CLIENT GETNAME", "CLIENT SETNAME 'a b'",
                        "CLIENT SETNAME a", "CLIENT GETNAME", "CLIENT SETNAME ''", "CLIENT GETNAME",
                        "CLIENT SETINFO a b", "CLIENT SETINFO LIB-VER 'a b'",
                        "CLIENT SETINFO lib-name a", "CLIENT SETNAME a", "RESET",
                        "CLIENT GETNAME"}) == "");
  CHECK(differences_in({"CLIENT KILL 127.0.0.1:1", "CLIENT KILL ID 0", "CLIENT KILL ID x",
                        "CLIENT KILL ID 77777 88888", "CLIENT KILL TYPE x", "CLIENT KILL USER x",
                        "CLIENT KILL TYPE replica", "CLIENT KILL MAXAGE x", "CLIENT KILL MAXAGE 0",
                        "CLIENT KILL SKIPME x", "CLIENT KILL NAME nobody", "CLIENT LIST x",
                        "CLIENT LIST ID 77777", "CLIENT UNBLOCK 77777", "CLIENT UNBLOCK x",
                        "CLIENT UNBLOCK 1 x", "CLIENT HELP x"}) == "");
  CHECK(differences_in({"COMMAND INFO get nosuch", "COMMAND DOCS nosuch", "COMMAND GETKEYS get",
                        "COMMAND GETKEYS nosuch", "COMMAND GETKEYS ping",
                        "COMMAND GETKEYS mset a 1 b 2", "COMMAND GETKEYS object encoding a",
                        "COMMAND GETKEYS msetex 2 a 1 b 2 nx", "COMMAND GETKEYS msetex 9 a 1",
                        "COMMAND LIST x", "COMMAND LIST FILTERBY MODULE x",
                        "COMMAND LIST FILTERBY PATTERN GETD*", "COMMAND COUNT x"}) == "");
  CHECK(differences_in({"CONFIG GET databases",
                        "CONFIG GET nosuch",
                        "CONFIG GET MAXMEMORY-POLIC?",
                        "CONFIG SET nosuch 1",
                        "CONFIG SET databases 3",
                        "CONFIG SET maxclients x",
                        "CONFIG SET maxclients 0",
                        "CONFIG SET maxclients 5 maxclients 6",
                        "CONFIG SET maxclients 5 x",
                        "CONFIG SET loglevel x",
                        "CONFIG SET maxclients 500",
                        "CONFIG GET maxclients maxclients",
                        "CONFIG SET proto-max-bulk-len 2MB",
                        "CONFIG GET proto-max-bulk-len",
                        "CONFIG SET proto-max-bulk-len 1x",
                        "SETRANGE a 2097151 x",
                        "APPEND a x",
                        "CONFIG SET save ''",
                        "CONFIG GET save",
                        "CONFIG RESETSTAT",
                        "CONFIG SET notify-keyspace-events Q"}) == "");
}
