#include <catch2/catch.hpp>

#include "store/disk/manifest.h"
#include "tests/durability/stored.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using Catch::StartsWith;
using Contents = MemoryFolder::Contents;

/// A snapshot, a log that a failed snapshot left behind, and the last log.
Contents files_of_every_kind() {
  Stored server;
  server.run("MSET a 1 b 2");
  server.run("SAVE");
  server.run("RPUSH list x y");
  constexpr std::size_t syncs_to_change_logs = 6;
  server.folder->fail_sync_after(syncs_to_change_logs);
  REQUIRE_THAT(server.run("SAVE"), StartsWith("-ERR The snapshot failed"));
  REQUIRE(server.run("SET c 3") == ok);
  server.advance(1s, 1s);
  server.kill();
  Contents files = server.folder->contents();
  REQUIRE(server.folder->list() ==
          Words{"log-000002.mayfly", "log-000003.mayfly", "manifest.mayfly", "snapshot.mayfly"});
  return files;
}

/// Why a start on these files is refused, which must leave them as they are. Empty if it is not.
std::string refusal(Stored& server, const Contents& files) {
  server.kill();
  server.folder = std::make_unique<MemoryFolder>(files);
  try {
    server.restart(1);
    return "";
  } catch (const std::runtime_error& error) {
    CHECK(server.folder->contents() == files);
    return error.what();
  }
}

TEST_CASE("damage to any byte stops the start or does no harm") {
  const Contents files = files_of_every_kind();
  Stored server(1);
  REQUIRE(refusal(server, files).empty());
  const std::string whole = server.describe();

  for (const auto& [name, bytes] : files) {
    // A log ends in zeros, and the last in an empty frame before them.
    const std::size_t used = std::min(bytes.size(), bytes.find_last_not_of('\0') + 32);
    for (std::size_t offset = 0; offset < used; ++offset) {
      CAPTURE(name, offset);
      Contents damaged = files;
      damaged[name][offset] ^= static_cast<char>(1 << offset % 8);
      const std::string cause = refusal(server, damaged);
      if (cause.empty()) {
        CHECK((name.starts_with("log-") && offset + 64 > used));
        CHECK(server.describe() == whole);
      } else {
        CHECK_THAT(cause,
                   Contains("memory/" + name) && Contains("at offset") && Contains("backup"));
      }
    }
  }
}

TEST_CASE("a file that is missing, cut short, foreign or too new stops the start") {
  const Contents files = files_of_every_kind();
  const Contents foreign = files_of_every_kind();
  Stored server(1);
  for (const auto& [name, bytes] : files) {
    CAPTURE(name);
    Contents changed = files;
    changed.erase(name);
    CHECK_THAT(refusal(server, changed), Contains(name + " is missing. Put it back"));

    changed[name] = foreign.at(name);
    CHECK_THAT(refusal(server, changed), Contains("is not the"));

    changed[name] = bytes;
    changed[name][8] = 2;
    CHECK_THAT(refusal(server, changed), Contains(name + " at offset 8: it has format version 2") &&
                                             Contains("newer Mayfly"));

    for (const std::size_t size : {0UL, 20UL, 40UL, 50UL}) {
      // Only the last log may end early, which is what a torn tail is.
      if (name == "log-000003.mayfly" && size >= 40) continue;
      changed[name] = bytes.substr(0, size);
      CHECK_THAT(refusal(server, changed), Contains(name + " is damaged at offset"));
    }
  }
}

TEST_CASE("a torn tail is cut off, and the log goes on after it") {
  Stored server;
  server.run("SET kept 1");
  server.run("MSET torn 1 also-torn last-word");
  server.kill();
  Contents files = server.folder->contents();
  std::string& log = files.at(store::log_name(1));
  log.resize(log.find("last-word"));
  REQUIRE(refusal(server, files).empty());
  server.run("SET later 1");
  server.cut_power();
  server.restart(2);
  CHECK(server.run("MGET kept later") == bulks({"1", "1"}));
  CHECK(server.run("DBSIZE") == integer(2));
}

TEST_CASE("no change of settings between starts ignores or discards stored data") {
  const Words modes = {"appendonly yes appendfsync always save ''",
                       "appendonly yes appendfsync no save '60 1'", "appendonly no save '60 1'",
                       "appendonly no save ''"};
  for (std::size_t choices = 0; choices < 4 * 4 * 4 * 4; ++choices) {
    Stored server(1);
    Words kept;
    for (std::size_t life = 0; life < 4; ++life) {
      const std::string& mode = modes[choices >> (2 * life) & 3];
      CAPTURE(choices, life, mode);
      server.shut_down();
      const Contents before = server.folder->contents();
      server.start(1 + life % 2, mode);
      REQUIRE(server.run("LRANGE lives 0 -1") == bulks(kept));
      server.run("RPUSH lives " + std::to_string(life));
      if (mode != modes.back()) {
        kept.push_back(std::to_string(life));
      } else {
        REQUIRE(server.shut_down());
        REQUIRE(server.folder->contents() == before);
        server.restart(1);
      }
    }
  }
}

TEST_CASE("without a log, snapshots follow the save rules and the shutdown") {
  Stored server(2, 1, "appendonly no save '60 2'");
  server.run("SET a 1");
  server.advance(90s, 1s);
  CHECK(server.info("rdb_saves") == "0");
  server.run("SET b 1");
  server.advance(2s, 1s);
  CHECK(server.info("rdb_changes_since_last_save") == "0");
  server.run("MSET lost 1 too 1");
  server.advance(30s, 1s);
  server.cut_power();
  server.restart(1);
  CHECK(server.run("DBSIZE") == integer(2));

  const std::string how = GENERATE("SHUTDOWN", "SHUTDOWN NOSAVE");
  server.run("SET c 1");
  server.run(how);
  CHECK(server.shut_down());
  server.cut_power();
  server.restart(3);
  CHECK(server.run("EXISTS c") == integer(how == "SHUTDOWN"));
}

TEST_CASE("the files follow the size of the data, not its history") {
  constexpr std::size_t slack = std::size_t{300} << 10;
  Stored server(2, 1, "auto-aof-rewrite-min-size 50kb");
  const std::string value(10'000, 'v');
  const auto write_keys = [&](int count, int names) {
    for (int i = 0; i < count; ++i) {
      server.run("SET key" + std::to_string(i % names) + " " + value);
      if (i % 10 == 9) server.advance(1s, 1s);
    }
  };
  write_keys(300, 3);
  CHECK(server.folder->used() < slack);
  write_keys(300, 300);
  CHECK(server.folder->used() > 300 * value.size());
  server.run("SAVE");
  server.run(GENERATE("FLUSHALL",
                      "EVAL \"for i = 1, 299 do redis.call('PEXPIRE', 'key' .. i, 5) end\" 0"));
  server.advance(3s, 100ms);
  CHECK(server.folder->used() < slack);
}

TEST_CASE("a copy of the snapshot alone restores the store") {
  Stored server;
  server.run("HSET user name ann");
  server.clock.advance(5s);
  CHECK(server.run("SAVE") == ok);
  CHECK(server.run("LASTSAVE") == integer(store::unix_millis(server.now()) / 1000));
  const std::string backup = server.folder->contents().at(store::snapshot_name);
  server.run("DEL user");

  REQUIRE(refusal(server, {{store::snapshot_name, backup}}).empty());
  server.run("HSET user age 7");
  server.cut_power();
  server.restart(4);
  CHECK(server.run("HMGET user name age") == bulks({"ann", "7"}));
}

}  // namespace
}  // namespace mayfly::test
