#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <fstream>

#include "store/call.h"
#include "store/limit/cgroup.h"
#include "store/store.h"
#include "tests/support/child_process.h"
#include "tests/support/rig.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using Catch::StartsWith;

constexpr std::size_t limit = 4 << 20;
const std::string oom = error(store::out_of_memory);
const std::string kilobyte(1000, 'v');

/// A store of 4 MiB. The test runs twice: with one partition and with four.
struct Limited : Rig {
  explicit Limited(const std::string& policy = "noeviction") : Rig(GENERATE(1U, 4U)) {
    REQUIRE(run("CONFIG SET maxmemory 4mb maxmemory-policy " + policy) == ok);
  }

  /// Writes up to `count` keys, and returns how many were taken.
  int write(const std::string& prefix, int count, const Words& options = {},
            const std::string& value = kilobyte) {
    for (int i = 0; i < count; ++i) {
      Words words{"SET", prefix + std::to_string(i), value};
      words.insert(words.end(), options.begin(), options.end());
      if (send(words) != ok) return i;
    }
    return count;
  }
  /// Leaves no room for even the smallest write.
  void fill(const Words& options = {}) {
    write("filler", 100'000, options);
    write("crumb", 100'000, {}, "");
    REQUIRE(run("SET one more") == oom);
  }
  int count(const std::string& command, const std::string& prefix, int keys) {
    int found = 0;
    for (int i = 0; i < keys; ++i)
      found += send({command, prefix + std::to_string(i)}) != integer(0);
    return found;
  }
  int survivors(const std::string& prefix, int keys) { return count("EXISTS", prefix, keys); }
  void use(const std::string& prefix, int keys) { count("STRLEN", prefix, keys); }
  std::size_t used() { return store().used_memory(); }
  std::uint64_t evicted() { return store().totals()[store::Count::evicted_keys]; }
};

TEST_CASE("at the limit growing writes are refused, while reads and deletes go on") {
  Limited rig;
  rig.fill();
  CHECK(rig.used() <= limit);
  for (const char* write : {"APPEND filler0 x", "LPUSH l a", "HSET h f v", "XADD s * f v",
                            "MSET a 1 b 2", "COPY filler0 c", "BLMOVE a b LEFT LEFT 0"}) {
    CHECK(rig.run(write) == oom);
  }
  CHECK(rig.run("GET filler0") == bulk(kilobyte));
  CHECK(rig.run("EXPIRE filler0 100") == integer(1));
  CHECK(rig.run("DEL filler0 filler1") == integer(2));
  CHECK(rig.run("SET one more") == ok);
  CHECK(rig.evicted() == 0);
}

TEST_CASE("the limit is the whole server's, even if one partition has every key") {
  Limited rig;
  const auto taken = rig.write("{tag}", 1000, {}, std::string(10'000, 'v'));
  CHECK(static_cast<std::size_t>(taken) * 10'000 > limit * 9 / 10);
  CHECK(rig.used() <= limit);
  CHECK(rig.send({"SET", "elsewhere", std::string(10'000, 'v')}) == oom);
}

TEST_CASE("a pipeline stops at the limit, and each MSET in it is whole or absent") {
  Limited rig;
  std::vector<Words> requests;
  requests.reserve(3000);
  for (int i = 0; i < 3000; ++i) {
    requests.push_back({"MSET", fmt::format("a{}", i), kilobyte, fmt::format("b{}", i), kilobyte});
  }
  CHECK_THAT(rig.pipeline(requests), StartsWith(ok) && Catch::EndsWith(oom));
  CHECK(rig.used() <= limit);
  CHECK(rig.survivors("a", 3000) == rig.survivors("b", 3000));
}

TEST_CASE("a transaction that does not fit is refused whole") {
  Limited rig;
  rig.fill();
  const std::string grower = GENERATE("SET new 1", "EVAL \"redis.call('SET', 'new', 1)\" 0");
  for (const std::string& line : {std::string("MULTI"), std::string("DEL crumb0"), grower}) {
    rig.run(line);
  }
  CHECK_THAT(rig.run("EXEC"), StartsWith("-EXECABORT") && Contains("OOM"));
  CHECK(rig.run("EXISTS crumb0 new") == integer(1));

  rig.run("MULTI");
  rig.run("DEL crumb0");
  CHECK(rig.run("EXEC") == "*1\r\n:1\r\n");
}

TEST_CASE("a script is refused at the limit only if it has written nothing") {
  Limited rig;
  rig.fill();
  const auto eval = [&](const std::string& source) { return rig.send({"EVAL", source, "0"}); };
  const std::string set = "return redis.call('SET', 'new', 1)";
  CHECK(eval("return redis.call('STRLEN', 'filler0')") == integer(1000));
  CHECK_THAT(eval(set), StartsWith("-OOM"));
  CHECK_THAT(eval("redis.pcall('SET', 'new', 1) " + set), StartsWith("-OOM"));
  CHECK(eval("#!lua\nreturn 1") == oom);
  CHECK(eval("#!lua flags=no-writes\nreturn 1") == integer(1));
  CHECK(rig.run("EXISTS new") == integer(0));
  CHECK(eval("#!lua flags=allow-oom\n" + set) == ok);
  CHECK(eval("redis.call('DEL', 'new') " + set) == ok);
}

TEST_CASE("keys that are due, and garbage, go before anything is refused or evicted") {
  Limited rig;
  rig.fill({"PX", "100"});
  rig.run(GENERATE("PING", "CONFIG SET maxmemory-policy allkeys-lru"));
  SECTION("due") { rig.advance(101ms); }
  SECTION("flushed") { rig.run("FLUSHALL ASYNC"); }
  CHECK(rig.write("new", 3000) == 3000);
  CHECK(rig.survivors("new", 3000) == 3000);
  CHECK(rig.evicted() == 0);
}

TEST_CASE("a short command cannot take the store far past the limit") {
  Limited rig;
  CHECK(rig.run("SETRANGE big 100000000 x") == oom);
  CHECK_THAT(rig.run("SETRANGE big 9999999999 x"), Contains("proto-max-bulk-len"));
  SECTION("of a string") {
    CHECK(rig.pipeline({{"SETRANGE", "big", "3000000", "x"}, {"COPY", "big", "copy"}}) ==
          integer(3'000'001) + oom);
    CHECK(rig.run("SETRANGE big 2999999 y") == integer(3'000'001));
  }
  SECTION("of a sorted set") {
    for (int i = 0; i < 2500; ++i) rig.send({"ZADD", "big", "1", kilobyte + std::to_string(i)});
    CHECK(rig.run("ZUNIONSTORE copy 2 big none") == oom);
    CHECK(rig.run("ZRANGESTORE copy big 0 -1") == oom);
    CHECK(rig.run("ZRANGESTORE top big 0 9") == integer(10));
    CHECK(rig.run("ZINTERSTORE both 2 big top") == integer(10));
  }
  CHECK(rig.used() <= limit);
}

TEST_CASE("a table does not double past the limit") {
  Rig rig(1);
  // 28,672 such keys take 1.4 MiB, and the next one a table of 0.5 MiB.
  rig.run("CONFIG SET maxmemory 1600kb maxmemory-policy " +
          std::string(GENERATE("noeviction", "allkeys-random")));
  std::size_t most = 0;
  for (int i = 0; i < 40'000; ++i) {
    rig.send({"SET", std::to_string(i), "v"});
    most = std::max(most, rig.store().used_memory());
  }
  CHECK(most <= 1600 << 10);
  CHECK(most > 1200 << 10);
}

TEST_CASE("every policy keeps taking writes within the limit, and announces what it evicts") {
  Limited rig(GENERATE("allkeys-lru", "allkeys-lfu", "allkeys-random", "volatile-lru",
                       "volatile-lfu", "volatile-random", "volatile-ttl"));
  rig.run("SELECT 3");
  rig.record_events();
  CHECK(rig.write("key", 6000, {"EX", "100"}) == 6000);
  CHECK(rig.used() <= limit);
  CHECK(rig.used() > limit * 95 / 100);

  std::uint64_t announced = 0;
  for (const std::string& event : rig.take_events()) announced += event.starts_with("evicted key");
  CHECK(announced == static_cast<std::uint64_t>(6000 - rig.survivors("key", 6000)));
  CHECK_THAT(rig.run("INFO stats"), Contains(fmt::format("evicted_keys:{}\r", announced)));
}

TEST_CASE("LRU and LFU keep the keys that are in use") {
  Limited rig(GENERATE("allkeys-lru", "allkeys-lfu", "volatile-lru", "volatile-lfu"));
  rig.write("{hot}", 200, {"EX", "100"});
  for (int round = 0; round < 20; ++round) {
    rig.use("{hot}", 200);
    rig.write(fmt::format("cold{}:", round), 500, {"EX", "100"});
    rig.advance(100ms);
  }
  CHECK(rig.survivors("{hot}", 200) >= 195);
}

TEST_CASE("volatile-ttl takes the nearest deadlines first") {
  Limited rig("volatile-ttl");
  rig.write("late", 500, {"EX", "1000"});
  rig.write("soon", 6000, {"EX", "10"});
  CHECK(rig.survivors("late", 500) >= 495);
}

TEST_CASE("a volatile policy finds the last few keys with deadlines, and takes no other") {
  Limited rig(GENERATE("volatile-lru", "volatile-random", "volatile-ttl"));
  rig.write("early", 5000, {"EX", "100"}, "");
  rig.count("PERSIST", "early", 5000);
  rig.write("timed", 5, {"EX", "100"});
  rig.fill();
  CHECK(rig.survivors("timed", 5) == 0);
  CHECK(rig.evicted() == 5);
}

TEST_CASE("a write that could never fit evicts nothing") {
  Limited rig("allkeys-lru");
  rig.write("key", 100);
  CHECK(rig.send({"SET", "huge", std::string(limit, 'v')}) == oom);
  CHECK(rig.evicted() == 0);
}

TEST_CASE("a write that evicting could not make room for evicts nothing") {
  Limited rig("volatile-lru");
  const std::string value(900, 'v');
  SECTION("beside keys without deadlines") { rig.write("lasting", 2500, {}, value); }
  SECTION("beside a feed's backlog") {
    rig.run("CONFIG SET maxmemory-policy allkeys-lru");
    rig.run("FEED.CREATE f WITHVALUES");
    rig.write("due", 2500, {"PX", "1"}, value);
    rig.advance(2ms);
    rig.reap();
  }
  rig.write("key", 800, {"EX", "100"}, value);
  CHECK(rig.send({"SET", "big", std::string(2'000'000, 'v')}) == oom);
  CHECK(rig.evicted() == 0);
  CHECK(rig.send({"SET", "big", std::string(1'100'000, 'v')}) == ok);
  CHECK(rig.evicted() > 0);
}

TEST_CASE("workers can join a feed at the limit, but no other stream") {
  Limited rig;
  rig.run("FEED.CREATE f");
  rig.run("XGROUP CREATE f old 0");
  rig.run("XGROUP CREATE plain old 0 MKSTREAM");
  rig.run("CONFIG SET maxmemory 1");
  CHECK_THAT(rig.run("XGROUP CREATE f old 0"), StartsWith("-BUSYGROUP"));
  CHECK(rig.run("XGROUP CREATE f new 0 MKSTREAM") == ok);
  CHECK(rig.run("XGROUP CREATECONSUMER f new ann") == integer(1));
  CHECK(rig.run("XGROUP CREATE plain new 0") == oom);
  CHECK(rig.run("XGROUP CREATECONSUMER plain old ann") == oom);
  CHECK(rig.run("XGROUP CREATE absent new 0 MKSTREAM") == oom);
}

TEST_CASE("a write counts the copy that a feed takes of its value") {
  Limited rig;
  Words push(500, kilobyte);
  push.insert(push.begin(), {"RPUSH", "list"});
  rig.send(push);
  rig.send({"SET", "text", std::string(500'000, 'v')});
  const Words write = words_of(GENERATE("LPOP list", "EXPIRE text 100", "APPEND text x",
                                        "EVAL \"return redis.call('RPOP', 'list')\" 0"));
  std::vector<Words> requests(40, write);
  requests.insert(requests.begin(), words_of("FEED.CREATE f ON all WITHVALUES"));
  CHECK_THAT(rig.pipeline(requests), Contains("-OOM"));
  CHECK(rig.used() <= limit + (write[0] == "EVAL" ? 600'000 : 100'000));
  CHECK(rig.used() > limit - 700'000);

  rig.run("CONFIG SET maxmemory 1");
  CHECK(rig.run("XGROUP CREATE f g 0") == ok);
  CHECK_THAT(rig.run("XREADGROUP GROUP g ann COUNT 1 STREAMS f >"), StartsWith("*1"));
  CHECK_THAT(rig.run("XTRIM f MAXLEN 0"), StartsWith(":"));
  CHECK(rig.run("DEL list") == integer(1));
  CHECK(rig.run("EXPIRE text 0") == integer(1));
}

TEST_CASE("a transaction counts a feed's copy for each of its steps") {
  Limited rig;
  rig.run("FEED.CREATE f ON rpush WITHVALUES");
  rig.run("MULTI");
  for (int i = 0; i < 200; ++i) rig.send({"RPUSH", "list", kilobyte});
  CHECK_THAT(rig.run("EXEC"), StartsWith("-EXECABORT") && Contains("OOM"));
}

TEST_CASE("a pop goes on at the limit if no feed takes its value") {
  Limited rig;
  rig.run("RPUSH list a b");
  rig.run(GENERATE("FEED.CREATE f ON all", "FEED.CREATE f ON set,del WITHVALUES",
                   "FEED.CREATE f MATCH other ON all WITHVALUES"));
  rig.run("CONFIG SET maxmemory 1");
  CHECK(rig.run("LPOP list") == bulk("a"));
}

TEST_CASE("eviction goes on into a feed that is bounded") {
  Limited rig("allkeys-lru");
  rig.run("CONFIG SET maxmemory 1mb");
  SECTION("of tiny keys") {
    rig.run("FEED.CREATE f ON evicted MAXLEN 100");
    CHECK(rig.write("session:", 25'000, {}, "1") == 25'000);
  }
  SECTION("with values") {
    rig.run("FEED.CREATE f ON evicted WITHVALUES MAXLEN 10");
    CHECK(rig.write("key", 300, {}, std::string(10'000, 'v')) == 300);
  }
  CHECK(rig.evicted() > 100);
  CHECK(rig.used() <= (1 << 20) + 20'000);
}

TEST_CASE("eviction goes on into a feed that is drained, and resumes once a stalled one is") {
  Limited rig("allkeys-lru");
  rig.run("FEED.CREATE f ON evicted WITHVALUES" + std::string(GENERATE("", " MAXLEN 100000")));
  rig.run("XGROUP CREATE f g 0");
  const std::string value(10'000, 'v');
  CHECK(rig.write("stalled", 1000, {}, value) < 450);
  CHECK(rig.used() <= limit + limit / 25);
  int taken = 0;
  for (int i = 0; i < 500; ++i) {
    rig.run("XREADGROUP GROUP g ann NOACK STREAMS f >");
    taken += rig.send({"SET", std::to_string(i), value}) == ok;
  }
  CHECK(taken == 500);
}

TEST_CASE("evicting a watched key fails the transaction") {
  Limited rig("volatile-lru");
  rig.write("watched", 1, {"EX", "100"});
  rig.run("WATCH watched0", 2);
  rig.fill();
  rig.run("MULTI", 2);
  CHECK(rig.run("EXEC", 2) == null_array);
}

TEST_CASE("a lowered limit is reached in slices, while writes go on") {
  Limited rig("allkeys-lru");
  rig.write("key", 30'000, {}, "v");
  CHECK(rig.run("CONFIG SET maxmemory 500kb") == ok);
  CHECK(rig.run("SET one more") == ok);
  rig.reap_slice(512);
  CHECK(rig.evicted() > 0);
  CHECK(rig.evicted() < 500);
  rig.reap();
  CHECK(rig.used() <= 500 << 10);
  CHECK(rig.survivors("key", 30'000) > 1000);
}

TEST_CASE("under noeviction a lowered limit loses nothing, and 0 lifts it") {
  Limited rig;
  rig.write("key", 2000);
  rig.run("CONFIG SET maxmemory 1");
  rig.reap();
  CHECK(rig.run("SET one more") == oom);
  CHECK(rig.survivors("key", 2000) == 2000);
  rig.run("CONFIG SET maxmemory 0");
  CHECK(rig.write("key", 6000) == 6000);
}

TEST_CASE("OBJECT tells idle time or frequency, whichever the policy tracks") {
  Rig rig;
  rig.run("SET key v");
  rig.advance(7s);
  CHECK(rig.run("OBJECT IDLETIME key") == integer(7));
  CHECK_THAT(rig.run("OBJECT FREQ key"), Contains("is not selected"));

  rig.run("CONFIG SET maxmemory-policy allkeys-lfu lfu-log-factor 0 lfu-decay-time 2");
  rig.run("SET new v");
  CHECK_THAT(rig.run("OBJECT IDLETIME new"), Contains("is selected"));
  CHECK(rig.run("OBJECT FREQ new") == integer(5));
  for (int i = 0; i < 300; ++i) rig.run("GET new");
  CHECK(rig.run("OBJECT FREQ new") == integer(255));
  rig.advance(10min);
  CHECK(rig.run("OBJECT FREQ new") == integer(250));
  rig.advance(24h);
  CHECK(rig.run("OBJECT FREQ new") == integer(0));
}

TEST_CASE("the default limit is three quarters of the machine's memory") {
  Rig rig;
  rig.settings.machine_memory = 8'000'000'000;
  CHECK(rig.run("CONFIG GET maxmemory") == bulks({"maxmemory", "6000000000"}));
  rig.run("CONFIG SET maxmemory 10%");
  CHECK_THAT(rig.run("INFO memory"), Contains("maxmemory:800000000\r"));
}

TEST_CASE("a cgroup's limit is the lowest on its path, in either version") {
  const TemporaryFolder folder;
  const std::filesystem::path root = folder.path();
  const auto put = [&](const std::string& name, const std::string& text) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  const auto limit_for = [&](const std::string& membership) {
    put("membership", membership);
    return store::cgroup_memory_limit(root / "membership", root);
  };
  put("slice/service/memory.max", "max\n");
  put("slice/memory.max", "2000\n");
  put("memory/memory.limit_in_bytes", "3000\n");
  CHECK(limit_for("0::/slice/service\n") == 2000);
  CHECK(limit_for("5:cpu,cpuacct:/slice\n4:memory:/docker/abc\n0::/\n") == 3000);
  CHECK(limit_for("0::/\n") == SIZE_MAX);

  const auto cores_for = [&](const std::string& membership) {
    put("membership", membership);
    return store::cgroup_core_limit(root / "membership", root);
  };
  put("slice/service/cpu.max", "max 100000\n");
  put("slice/cpu.max", "250000 100000\n");
  put("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  put("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  put("cpu,cpuacct/slice/cpu.cfs_quota_us", "50000\n");
  put("cpu,cpuacct/slice/cpu.cfs_period_us", "100000\n");
  CHECK(cores_for("0::/slice/service\n") == 3);
  CHECK(cores_for("5:cpu,cpuacct:/slice\n0::/\n") == 1);
  CHECK(cores_for("5:cpu,cpuacct:/\n0::/\n") == SIZE_MAX);
}

}  // namespace
}  // namespace mayfly::test
