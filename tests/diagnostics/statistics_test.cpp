#include <catch2/catch.hpp>

#include "resp/reader.h"
#include "store/diagnostics/diagnostics.h"
#include "store/store.h"
#include "tests/support/rig.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;

resp::Reply parsed(const std::string& bytes) {
  std::string_view rest = bytes;
  return resp::read_reply(rest).value();
}

/// A field of INFO, or nothing.
std::string field(Rig& rig, const std::string& name) {
  const std::string text = rig.run("INFO all");
  const std::size_t line = text.find("\n" + name + ":");
  if (line == std::string::npos) return "";
  const std::size_t start = line + name.size() + 2;
  return text.substr(start, text.find('\r', start) - start);
}

/// Calls, rejections and failures.
std::string counts(Rig& rig, const std::string& command) {
  const std::string text = field(rig, "cmdstat_" + command);
  if (text.empty()) return "";
  return text.substr(0, text.find(',')) + text.substr(text.find(",rejected"));
}

std::string counted(int calls, int rejected = 0, int failed = 0) {
  return "calls=" + std::to_string(calls) + ",rejected_calls=" + std::to_string(rejected) +
         ",failed_calls=" + std::to_string(failed);
}

/// Stops the log, and returns its commands, the oldest first.
Words slow_commands(Rig& rig) {
  rig.steady_step = {};
  rig.run("CONFIG SET slowlog-log-slower-than -1");
  Words commands;
  const resp::Reply log = parsed(rig.run("SLOWLOG GET -1"));
  for (const resp::Reply& entry : log.elements) {
    std::string line;
    for (const resp::Reply& word : entry.elements[3].elements) line += " " + word.text;
    commands.insert(commands.begin(), line.substr(1));
  }
  return commands;
}

TEST_CASE("each command counts once, however it came and on however many partitions") {
  Rig rig(GENERATE(1U, 4U));
  rig.pipeline({words_of("MSET a 1 b 2 c 3 d 4 e 5 f 6"), words_of("MGET a b c d e f"),
                words_of("MGET a b c d e f"), words_of("GET a"), words_of("PING")});
  for (const char* line : {"MULTI", "GET a", "PING", "EXEC", "MULTI", "GET a", "DISCARD",
                           "EVAL \"for i=1,40 do redis.call('GET','a') end\" 0", "CLIENT ID"}) {
    rig.run(line);
  }
  rig.run("BLPOP jobs 0", 2);
  rig.run("RPUSH jobs a");
  CHECK(counts(rig, "mset") == counted(1));
  CHECK(counts(rig, "mget") == counted(2));
  CHECK(counts(rig, "get") == counted(42));
  CHECK(counts(rig, "ping") == counted(2));
  CHECK(counts(rig, "multi") == counted(2));
  for (const char* once : {"exec", "eval", "client|id", "blpop"}) {
    CHECK(counts(rig, once) == counted(1));
  }
  CHECK(counts(rig, "set").empty());
  CHECK_THAT(rig.run("INFO"), Contains("# Errorstats") && !Contains("cmdstat_"));
}

TEST_CASE("errors are counted by command and by their first word") {
  Rig rig(GENERATE(1U, 4U));
  for (const char* line :
       {"SET a text", "INCR a", "LPUSH a 1", "GET", "NOSUCH", "CONFIG GET", "CONFIG NOSUCH",
        "SELECT 99", "MULTI", "INCR a", "EXEC", "EVAL \"redis.call('LPUSH','a',1)\" 0",
        "EVAL \"redis.pcall('GET')\" 0", "EVAL \"return redis.error_reply('MINE: oops')\" 0",
        "CONFIG SET maxmemory 1", "MSET a 1 b 2 c 3 d 4"}) {
    rig.run(line);
  }
  CHECK(counts(rig, "incr") == counted(2, 0, 2));
  CHECK(counts(rig, "lpush") == counted(2, 0, 2));
  CHECK(counts(rig, "get") == counted(0, 2));
  CHECK(counts(rig, "config|get") == counted(0, 1));
  CHECK(counts(rig, "select") == counted(1, 0, 1));
  CHECK(counts(rig, "exec") == counted(1));
  CHECK(counts(rig, "eval") == counted(3, 0, 2));
  CHECK(counts(rig, "mset") == counted(0, 1));
  CHECK(field(rig, "errorstat_ERR") == "count=8");
  CHECK(field(rig, "errorstat_WRONGTYPE") == "count=2");
  CHECK(field(rig, "errorstat_MINE_") == "count=1");
  CHECK(field(rig, "errorstat_OOM") == "count=1");
  CHECK(field(rig, "total_error_replies") == "12");
}

TEST_CASE("scripts cannot invent kinds of error without end") {
  Rig rig(1);
  for (int i = 0; i < 200; ++i) {
    rig.send({"EVAL", "return redis.error_reply(ARGV[1])", "0", "E" + std::to_string(i) + " x"});
  }
  CHECK(field(rig, "errorstat_E126") == "count=1");
  CHECK(field(rig, "errorstat_E127").empty());
  CHECK(field(rig, "errorstat_ERRORSTATS_OVERFLOW") == "count=73");
  rig.run("CONFIG RESETSTAT");
  CHECK(field(rig, "errorstat_E0").empty());
  rig.run("NOSUCH");
  CHECK(field(rig, "errorstat_ERR") == "count=1");
}

TEST_CASE("RESETSTAT restarts INFO's counts, but not those for metrics") {
  Rig rig;
  rig.run("APPEND a 1");
  rig.run("CONFIG RESETSTAT");
  CHECK(counts(rig, "append").empty());
  rig.run("APPEND a 1");
  CHECK(counts(rig, "append") == counted(1));
  const auto figures = rig.store().diagnostics->commands.since_start();
  CHECK(figures.at(0).command->name == "append");
  CHECK(figures.at(0).time.count() == 2);
}

TEST_CASE("a pipeline of quick commands shares one reading of the clock") {
  Rig rig(1);
  rig.steady_step = 20us;
  rig.pipeline({{"GET", "a"}, {"GET", "b"}, {"SET", "a", "1"}, {"GET", "c"}});
  CHECK_THAT(field(rig, "cmdstat_get"), Contains("calls=3,usec=15,usec_per_call=5.00"));
  CHECK_THAT(field(rig, "cmdstat_set"), Contains("calls=1,usec=5,"));
  CHECK(rig.run("LATENCY HISTOGRAM GET") == "*2\r\n" + bulk("get") + "*4\r\n" + bulk("calls") +
                                                integer(3) + bulk("histogram_usec") + "*2\r\n" +
                                                integer(16) + integer(3));
}

TEST_CASE("the slow log names the slow one among quick commands") {
  Rig rig(1);
  rig.send({"SET", "big", std::string(1 << 20, 'x')});
  rig.run("HSET hash due 1 kept 2");
  rig.run("HPEXPIRE hash 1 FIELDS 1 due");
  rig.advance(5ms);
  const std::string slow = GENERATE("GET big", "HLEN hash");
  rig.steady_step = 20ms;
  rig.pipeline({words_of("SET a 1 EX 10"), words_of(slow), words_of("GET b")});
  CHECK(slow_commands(rig) == Words{slow});
}

TEST_CASE("a split command is slow by the time of all its keys, and is logged once") {
  Rig rig;
  Words request(5000, "MGET");
  for (std::size_t i = 1; i < request.size(); ++i) request[i] = std::to_string(i);
  rig.steady_step = 500us;
  rig.send(request);
  const Words logged = slow_commands(rig);
  REQUIRE(logged.size() == 1);
  CHECK_THAT(logged[0],
             Catch::StartsWith("MGET 1 2 ") && Catch::EndsWith(" 30 ... (4969 more arguments)"));
}

TEST_CASE("at a threshold of zero every command is logged, and no password") {
  Rig rig(GENERATE(1U, 4U));
  rig.run("CONFIG SET slowlog-log-slower-than 0");
  for (const char* line : {"AUTH default hush", "HELLO 2 AUTH default hush", "MULTI", "GET a",
                           "CONFIG SET maxclients 77", "EXEC", "DEL a b c d e",
                           "EVAL \"redis.call('PING')\" 0", "GET"}) {
    rig.run(line);
  }
  rig.send({"ECHO", std::string(130, 'x')});
  const std::string hidden_pair = " (redacted) (redacted)";
  CHECK(slow_commands(rig) ==
        Words{"CONFIG SET" + hidden_pair, "AUTH" + hidden_pair, "HELLO" + hidden_pair + hidden_pair,
              "MULTI", "GET a", "CONFIG SET" + hidden_pair, "DEL a b c d e", "PING",
              "EVAL redis.call('PING') 0", "ECHO " + std::string(128, 'x') + "... (2 more bytes)"});
}

TEST_CASE("the slow log keeps the newest entries of all cores, with who sent them") {
  Rig rig;
  rig.session(1).peer = "10.0.0.1:5";
  rig.run("CLIENT SETNAME worker");
  rig.run("CONFIG SET slowlog-max-len 3");
  rig.steady_step = 15ms;
  for (int i = 0; i < 20; ++i) rig.run("GET " + std::to_string(i));
  CHECK(slow_commands(rig) == Words{"GET 17", "GET 18", "GET 19"});
  CHECK(rig.run("SLOWLOG GET 1") == "*1\r\n*6\r\n" + integer(19) + integer(1'800'000'000) +
                                        integer(15'000) + bulks({"GET", "19"}) +
                                        bulk("10.0.0.1:5") + bulk("worker"));
  rig.run("CONFIG SET slowlog-max-len 100");
  CHECK(rig.run("SLOWLOG LEN") == integer(3));
  CHECK(rig.run("SLOWLOG GET -2") == error("ERR count should be greater than or equal to -1"));
  CHECK(rig.run("SLOWLOG RESET") == ok);
  CHECK(rig.run("SLOWLOG LEN") == integer(0));
}

TEST_CASE("the latency monitor keeps the worst spike of each second") {
  Rig rig;
  const auto take = [&](store::Millis time) {
    rig.steady_step = time;
    rig.run("KEYS *");
    rig.steady_step = {};
  };
  take(500ms);
  CHECK(rig.run("LATENCY LATEST") == "*0\r\n");
  rig.run("CONFIG SET latency-monitor-threshold 100");
  for (const auto time : {99ms, 200ms, 300ms, 100ms}) take(time);
  rig.advance(1s);
  take(150ms);
  CHECK(rig.run("LATENCY HISTORY command") == "*2\r\n*2\r\n" + integer(1'800'000'000) +
                                                  integer(300) + "*2\r\n" + integer(1'800'000'001) +
                                                  integer(150));
  CHECK(rig.run("LATENCY LATEST") == "*1\r\n*6\r\n" + bulk("command") + integer(1'800'000'001) +
                                         integer(150) + integer(300) + integer(750) + integer(4));
  for (int i = 0; i < 200; ++i) {
    rig.advance(1s);
    take(100ms);
  }
  CHECK(parsed(rig.run("LATENCY HISTORY command")).elements.size() == 160);
  CHECK(rig.run("LATENCY RESET nosuch expire-cycle") == integer(0));
  CHECK(rig.run("LATENCY RESET") == integer(1));
  CHECK(rig.run("LATENCY HISTORY command") == "*0\r\n");
}

TEST_CASE("slow expiry and eviction are events of their own") {
  Rig rig;
  rig.run("SET a 1 PX 1");
  rig.run("SET b 1");
  rig.run("CONFIG SET latency-monitor-threshold 1");
  rig.advance(5ms);
  rig.steady_step = 2ms;
  rig.reap();
  CHECK_THAT(rig.run("LATENCY LATEST"), Contains("expire-cycle") && !Contains("eviction-cycle"));
  rig.run("CONFIG SET maxmemory 1 maxmemory-policy allkeys-lru");
  rig.run("SET c 1");
  CHECK_THAT(rig.run("LATENCY LATEST"), Contains("eviction-cycle") && Contains("command"));
}

}  // namespace
}  // namespace mayfly::test
