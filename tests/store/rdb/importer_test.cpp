#include <algorithm>
#include <catch2/catch.hpp>
#include <sstream>

#include "store/store.h"
#include "tests/store/rdb/dumps.h"
#include "tests/support/child_process.h"
#include "tests/support/dice.h"
#include "tests/support/socket_client.h"

using namespace mayfly;
using namespace mayfly::test;
using namespace std::string_literals;
using Catch::Contains;

namespace {

const Words servers{"redis-6.2", "redis-7.0", "redis-7.2", "redis-7.4", "redis-8.8", "valkey-9.1"};
const std::string no_checksum(8, '\0');

std::string dump_of(const std::string& records, const std::string& header = "REDIS0012") {
  return header + records + "\xff" + no_checksum;
}

std::string text(const std::string& bytes) { return static_cast<char>(bytes.size()) + bytes; }

std::string refusal(const std::string& dump) {
  Rig rig(1);
  const Imported imported = import(rig, dump);
  return imported.whole ? "" : imported.message;
}

void check_same(const std::map<std::string, std::string>& ours,
                const std::map<std::string, std::string>& theirs) {
  CHECK(ours.size() == theirs.size());
  for (const auto& [key, value] : theirs) {
    INFO(key);
    REQUIRE(ours.contains(key));
    REQUIRE(ours.at(key) == value);
  }
}

const char* peer_program() {
  const char* const program = std::getenv("MAYFLY_PEER_SERVER");
  if (program == nullptr) WARN("Skipped: MAYFLY_PEER_SERVER is not set.");
  return program;
}

void check_same(Rig& rig, SocketClient& peer, const Words& hidden) {
  const Ask ask_peer = [&](const Words& words) { return peer.send(words); };
  check_same(contents(rig, hidden), contents(ask_peer, hidden));
}

std::string random_text(Dice& dice) {
  if (dice.chance(40)) return std::to_string(dice.between(-1LL << 61, 1LL << 61) >> dice.below(62));
  std::string bytes(dice.below(dice.chance(99) ? 20 : 9000), 'x');
  const std::size_t letters = dice.chance(50) ? 2 : 256;
  for (char& each : bytes) each = static_cast<char>(dice.below(letters));
  return bytes;
}

std::string far_deadline(Dice& dice) { return dice.number(4'000'000'000'000, 5'000'000'000'000); }

/// Commands that make one key of any type and size.
std::vector<Words> random_key(Dice& dice, const std::string& key) {
  std::vector<Words> commands{{"SELECT", dice.number(0, 15)}};
  const std::size_t type = dice.below(7);
  for (std::size_t i = 1 + dice.below(dice.chance(90) ? 10 : 700); i > 0; --i) {
    const std::string member = random_text(dice);
    const Words choices[] = {
        {"SET", key, member},
        {"RPUSH", key, member},
        {"SADD", key, member},
        {"SADD", key, dice.number(-40000, 40000)},
        {"ZADD", key, dice.number(-99, 99) + dice.pick({"", ".25", "e3"}), member},
        {"HSET", key, member, random_text(dice)},
        {"XADD", key, "*", dice.pick({"a", "a", "a", "b"}), member},
    };
    commands.push_back(choices[type]);
    if (type == 5 && dice.chance(10)) {
      commands.push_back({"HPEXPIREAT", key, far_deadline(dice), "FIELDS", "1", member});
    }
  }
  if (type == 6) {
    commands.push_back({"XGROUP", "CREATE", key, "g", "0"});
    for (const char* name : {"ann", "bob"}) {
      commands.push_back({"XREADGROUP", "GROUP", "g", name, "COUNT", "3", "STREAMS", key, ">"});
    }
    commands.push_back({"XTRIM", key, "MAXLEN", dice.number(0, 300)});
  }
  if (dice.chance(30)) commands.push_back({"PEXPIREAT", key, far_deadline(dice)});
  return commands;
}

}  // namespace

TEST_CASE("each server's dump holds what the commands that made it give here") {
  const std::string server = GENERATE(from_range(servers));
  CAPTURE(server);
  Rig expected;
  std::istringstream commands(fixture("commands.txt"));
  for (std::string line; std::getline(commands, line);) {
    if (server < "redis-7.4" && line.starts_with("HPEXPIREAT")) continue;
    REQUIRE_FALSE(expected.run(line).starts_with('-'));
  }
  Words hidden{"seen-time", "active-time"};
  if (server == "redis-6.2") {
    hidden.insert(hidden.end(), {"max-deleted-entry-id", "entries-added", "entries-read", "lag"});
  }

  Rig rig(GENERATE(1U, 4U));
  CHECK(import(rig, fixture(server + ".rdb")).message ==
        "30 keys from dump.rdb (string 13, list 4, set 5, zset 2, hash 4, stream 2, "
        "with a deadline 2, already due 0)");
  check_same(contents(rig, hidden), contents(expected, hidden));
}

TEST_CASE("a dump that the peer saves of random keys matches the peer key by key") {
  const char* const program = peer_program();
  if (program == nullptr) return;
  const auto [seed, flags] = GENERATE(table<std::uint64_t, std::string>({
      {1, "--maxmemory-policy allkeys-lru"},
      {2, "--rdbcompression no --rdbchecksum no --maxmemory-policy allkeys-lfu"},
      {3, "--list-compress-depth 1 --list-max-listpack-size 4 --hash-max-listpack-value 9000"},
  }));
  const ServerProcess peer(program, words_of("--bind 127.0.0.1 " + flags));
  SocketClient client(peer.port());
  Dice dice(seed);
  for (int i = 0; i < 400; ++i) {
    const std::vector<Words> commands = random_key(dice, std::to_string(i) + dice.pick({"", ":k"}));
    for (const Words& command : commands) client.write(command);
    for (std::size_t n = commands.size(); n > 0; --n) REQUIRE_FALSE(client.read().starts_with('-'));
  }
  REQUIRE(client.run("SAVE") == ok);

  Rig rig;
  CHECK_THAT(import(rig, bytes_of_file(peer.folder() + "/dump.rdb")).message, Contains("400 keys"));
  // Redis and Valkey work out different lags for the same trimmed stream.
  check_same(rig, client, {"lag"});
}

TEST_CASE("what a dump of Redis 6 does not say of a stream is filled in as the peer does") {
  const char* const program = peer_program();
  if (program == nullptr) return;
  const std::string name = "redis-6.2.rdb";
  const ServerProcess peer(
      program, {"--bind", "127.0.0.1", "--save", "", "--dir", MAYFLY_DUMPS, "--dbfilename", name});
  SocketClient client(peer.port());
  Rig rig;
  REQUIRE(import(rig, fixture(name)).whole);
  // The peer gives an empty stream the greatest ID as its first.
  check_same(rig, client, {"recorded-first-entry-id"});
}

TEST_CASE("keys and fields that are already due are imported, and expire with their events") {
  Rig rig;
  rig.set_time(store::Instant(store::Millis(4'102'444'800'002)));
  CHECK_THAT(import(rig, fixture(GENERATE("redis-8.8.rdb", "valkey-9.1.rdb"))).message,
             Contains("already due 2"));
  rig.record_events();
  rig.reap();
  Words events = rig.take_events();
  std::ranges::sort(events);
  CHECK(events == Words{"expired fleeting", "expired fleeting", "hexpired timed:large",
                        "hexpired timed:small"});
  CHECK(rig.run("HLEN timed:large") == integer(2));
}

TEST_CASE("what only Redis can use is left out with a word, and entries given back stay pending") {
  Rig rig;
  CHECK_THAT(import(rig, fixture("extras.rdb")).message,
             Contains("name=mylib") && Contains("XADD IDMP"));
  CHECK(rig.run("XLEN jobs") == integer(3));
  CHECK(rig.run("XCLAIM jobs workers bob 999999999999 1-1 2-1 JUSTID") == bulks({"1-1"}));
}

TEST_CASE("a cluster node's dump is imported") {
  Rig rig;
  CHECK(import(rig, fixture("cluster.rdb")).whole);
  CHECK(rig.run("MGET a b") == bulks({"1", "2"}));
}

TEST_CASE("encodings that today's servers read but no longer write are imported") {
  const std::string list = "\x01" + text("list") + "\x02" + text("a") + text("b");
  const std::string ziplist =
      "\x0a" + text("ziplist") + text("\x0d\0\0\0\x0a\0\0\0\1\0\0\xf8\xff"s);
  const std::string scores = "\x03" + text("zset") + "\x03" + text("a") + text("1.5") + text("b") +
                             "\xfe" + text("c") + "\xff";
  const std::string in_seconds = "\xfd\xff\xff\xff\x7f\0"s + text("timed") + text("v");
  const std::string fields =
      "\x16" + text("hash") + "\x01\x81\0\0\x04\0\0\0\0\0"s + text("f") + text("v");
  const std::string empty_set = "\x02" + text("empty") + '\0';
  Rig rig;
  REQUIRE(import(rig, dump_of(list + ziplist + scores + in_seconds + fields + empty_set)).whole);
  CHECK(rig.run("LRANGE list 0 -1") == bulks({"a", "b"}));
  CHECK(rig.run("LRANGE ziplist 0 -1") == bulks({"7"}));
  CHECK(rig.run("ZRANGE zset 0 -1 WITHSCORES") == bulks({"c", "-inf", "a", "1.5", "b", "inf"}));
  CHECK(rig.run("EXPIRETIME timed") == integer(INT32_MAX));
  CHECK(rig.run("HPEXPIRETIME hash FIELDS 1 f") == "*1\r\n" + integer(1LL << 42));
  CHECK(rig.run("EXISTS empty") == integer(0));
}

TEST_CASE("one huge collection is loaded in many slices") {
  std::string set = "\x02" + text("set") + "\x80\0\1\0\0"s;
  for (int i = 0; i < 65536; ++i) set += text(std::to_string(i));
  Rig rig;
  CHECK(import(rig, dump_of(set)).slices > 10);
  CHECK(rig.run("SCARD set") == integer(65536));
}

TEST_CASE("a dump must fit in maxmemory, whatever the policy") {
  std::string strings;
  for (int i = 0; i < 50'000; ++i) strings += '\0' + text(std::to_string(i)) + text("value");
  const std::string dump = dump_of(strings);
  Rig roomy(1);
  REQUIRE(import(roomy, dump).whole);
  const std::size_t needed = roomy.store().used_memory();

  const auto import_within = [&](std::size_t bytes) {
    Rig rig(1);
    rig.run("CONFIG SET maxmemory-policy allkeys-lru maxmemory " + std::to_string(bytes));
    Imported imported = import(rig, dump);
    CHECK(rig.store().used_memory() < bytes + needed / 2);
    return imported;
  };
  CHECK(import_within(needed * 2).whole);
  CHECK_THAT(import_within(needed * 9 / 10).message, Contains("do not fit in maxmemory"));
  CHECK_FALSE(import_within(needed / 10).whole);
}

TEST_CASE("what Mayfly cannot hold is refused by name") {
  CHECK_THAT(refusal(fixture("module.rdb")), Contains("\"vectors\"") && Contains("type vectorset"));
  CHECK_THAT(refusal(fixture("array.rdb")), Contains("\"sparse\"") && Contains("an array"));
  CHECK_THAT(refusal(dump_of("\xf7\x81\x45\xe2\x52\x38\xdf\x91\x2c\x03")), Contains("ReJSON-RL"));
  CHECK_THAT(refusal(dump_of("\xfe\x10")), Contains("database 16"));
  CHECK_THAT(refusal(dump_of("\xf3", "VALKEY080")), Contains("slot migration"));
  CHECK_THAT(refusal(dump_of("\x18", "VALKEY080")), Contains("type 24 is unknown"));
  CHECK_THAT(refusal(dump_of("", "REDIS0099")), Contains("format 99"));
  CHECK_THAT(refusal("*2\r\n$6\r\nSELECT\r\n"), Contains("not a dump") && Contains("*2\\r\\n"));
  CHECK_THAT(refusal(dump_of("") + bulks({"SET", "a", "1"})), Contains("append-only"));
  CHECK(refusal(dump_of("") + std::string(40, 'a')).empty());
}

TEST_CASE("damage is refused with its offset and its key") {
  const std::string key = text("k\n");
  CHECK(refusal(dump_of("\x02" + key + "\x02" + text("m") + text("m"))) ==
        "dump.rdb is damaged at offset 16, in key \"k\\n\" of database 0: \"m\" is there twice. "
        "Nothing was imported.");
  const std::string string = '\0' + key + text("v");
  CHECK_THAT(refusal(dump_of(string + string)), Contains("offset 15") && Contains("twice"));
  CHECK_THAT(refusal(dump_of("\x05" + key + "\x01" + text("m") + std::string(8, '\xff'))),
             Contains("is no number"));
}

TEST_CASE("lengths are not trusted") {
  const std::string huge = "\x81\x7f\xff\xff\xff\xff\xff\xff\xff";
  const std::string string = '\0' + text("k");
  CHECK_THAT(refusal(dump_of(string + huge)), Contains("a length of 9223372036854775807"));
  CHECK_THAT(refusal(dump_of("\x02" + text("k") + huge)), Contains("a count of"));
  CHECK_THAT(refusal(dump_of(string + "\xc3\x02\x80\x1f\0\0\0\0x"s)), Contains("cannot hold"));
  CHECK_THAT(refusal(dump_of(string + "\xc3\x02\x09\0x"s)), Contains("does not unpack"));
  const std::string seven_million = "\x80\0\x70\0\0"s;
  CHECK_THAT(refusal(dump_of(string + "\xc3" + seven_million + "\x80\x20\0\0\x01"s +
                             std::string(0x700000, '\0'))),
             Contains("over the limit"));
  CHECK(refusal(dump_of("\xfb" + huge + huge + string + text("v"))).empty());
}

TEST_CASE("a dump that is cut anywhere or has any bit flipped is refused") {
  const std::string dump = fixture(GENERATE(from_range(servers)) + ".rdb");
  Dice dice(dump.size());
  for (int round = 0; round < 150; ++round) {
    const std::size_t at = dice.below(dump.size());
    CAPTURE(dump.size(), at);
    REQUIRE_THAT(refusal(dump.substr(0, at)), Contains("at offset"));
    std::string flipped = dump;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << dice.below(8));
    REQUIRE_THAT(refusal(flipped), Contains("at offset"));

    // With no checksum to give it away, damage must still leave keys that can all be read.
    Rig rig(1);
    const Imported imported = import(rig, flipped.replace(dump.size() - 8, 8, no_checksum));
    if (imported.whole) REQUIRE(contents(rig).size() >= 27);
  }
}
