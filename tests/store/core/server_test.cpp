#include <catch2/catch.hpp>

#include "resp/reader.h"
#include "store/commands/catalog.h"
#include "store/glob.h"
#include "tests/support/rig.h"

using namespace mayfly;
using namespace mayfly::test;
using namespace std::chrono_literals;
using Catch::Contains;
using Catch::StartsWith;

namespace {

resp::Reply decoded(std::string_view bytes) {
  resp::Reply reply = resp::read_reply(bytes).value();
  REQUIRE(bytes.empty());
  return reply;
}

std::string setting(Rig& rig, const std::string& name) {
  return decoded(rig.send({"CONFIG", "GET", name})).elements.at(1).text;
}

}  // namespace

TEST_CASE("globs match as in KEYS") {
  const auto [pattern, text, matches] = GENERATE(table<std::string, std::string, bool>({
      {"*", "", true},
      {"", "a", false},
      {"a*b*c", "aXbbYc", true},
      {"a*b", "abc", false},
      {"?", "", false},
      {"h?llo", "hello", true},
      {"[a-c]", "b", true},
      {"[c-a]", "b", true},
      {"[^a-c]", "b", false},
      {"[^a]", "b", true},
      {"\\*", "*", true},
      {"\\*", "a", false},
      {"[\\]]", "]", true},
      {"a\\", "a\\", true},
      {"[ab", "a", true},
      {"A", "a", false},
  }));
  CAPTURE(pattern, text);
  CHECK(store::glob_matches(pattern, text) == matches);
}

TEST_CASE("a glob with many stars ends") {
  std::string pattern;
  for (int i = 0; i < 200; ++i) pattern += "a*";
  CHECK_FALSE(store::glob_matches(pattern + "b", std::string(5000, 'a')));
}

TEST_CASE("every setting accepts what it reports") {
  store::Settings settings;
  for (const store::Setting& each : store::all_settings()) {
    const std::string value = each.get(settings);
    each.set(settings, value);
    CHECK(each.get(settings) == value);
  }
}

TEST_CASE("sizes are read as people type them") {
  const auto [typed, bytes] = GENERATE(table<std::string, std::string>({{"100mb", "104857600"},
                                                                        {"100MB", "104857600"},
                                                                        {"1g", "1000000000"},
                                                                        {"2048Kb", "2097152"},
                                                                        {"3000000", "3000000"}}));
  Rig rig;
  CHECK(rig.send({"CONFIG", "SET", "client-query-buffer-limit", typed}) == ok);
  CHECK(setting(rig, "client-query-buffer-limit") == bytes);
}

TEST_CASE("a bad value is refused and changes nothing") {
  const auto [name, value] = GENERATE(table<std::string, std::string>({
      {"port", "65536"},
      {"threads", "257"},
      {"threads", "-1"},
      {"bind", " "},
      {"dir", ""},
      {"proto-max-bulk-len", "513mb"},
      {"client-query-buffer-limit", "99999999999gb"},
      {"client-query-buffer-limit", "-1gb"},
      {"appendonly", "maybe"},
      {"save", "60"},
      {"databases", "4"},
      {"maxmemory", "101%"},
      {"maxmemory", "-1"},
      {"maxmemory-samples", "0"},
      {"maxmemory-policy", "allkeys-ttl"},
      {"client-output-buffer-limit", "normal 1 2"},
      {"client-output-buffer-limit", "normal 1 2 3 other 1 2 3"},
  }));
  CAPTURE(name, value);
  store::Settings settings;
  const store::Setting& chosen = *store::setting_named(name);
  CHECK_THROWS_AS(chosen.set(settings, value), std::invalid_argument);
  CHECK(chosen.get(settings) == chosen.get(store::Settings()));
}

TEST_CASE("CONFIG SET changes all of its settings or none") {
  Rig rig;
  CHECK_THAT(rig.run("CONFIG SET maxclients 5 loglevel loud"), StartsWith("-ERR"));
  CHECK(setting(rig, "maxclients") == "10000");
  CHECK(rig.run("CONFIG SET maxclients 5 client-output-buffer-limit 'pubsub 2k 1k 9'") == ok);
  CHECK(setting(rig, "maxclients") == "5");
  CHECK(setting(rig, "client-output-buffer-limit") == "normal 1073741824 0 0 pubsub 2000 1000 9");
}

TEST_CASE("INFO reports keys, expiry lag and backlog") {
  Rig rig;
  for (const char* line : {"SET a v PX 10", "SET b v PX 30", "SET c v", "GET c", "GET d"}) {
    rig.run(line);
  }
  CHECK_THAT(rig.run("INFO"), Contains("db0:keys=3,expires=2,avg_ttl=20\r\n") &&
                                  Contains("keyspace_hits:1\r\nkeyspace_misses:1\r\n"));
  rig.advance(33ms);
  CHECK_THAT(rig.run("INFO Expiry"), Contains("expiry_backlog:2\r\n") && !Contains("# Server"));
  rig.reap();
  CHECK_THAT(rig.run("INFO expiry stats"),
             Contains("mean_ms:13.000\r\nexpiry_lag_p50_ms:3\r\nexpiry_lag_p99_ms:25\r\n") &&
                 Contains("expiry_backlog:0\r\n") && Contains("expired_keys:2\r\n"));
  rig.run("CONFIG RESETSTAT");
  CHECK_THAT(rig.run("INFO stats"), Contains("expired_keys:0\r\n"));
}

TEST_CASE("HELLO and SELECT take effect at their place in a pipeline") {
  Rig rig;
  const std::string replies = rig.pipeline(
      {{"GET", "k"}, {"SET", "k", "v"}, {"HELLO", "3"}, {"SELECT", "1"}, {"GET", "k"}});
  CHECK_THAT(replies, StartsWith(null + ok + "%7\r\n") && Catch::EndsWith(ok + "_\r\n"));
}

TEST_CASE("CLIENT LIST and KILL pick the clients that pass every filter") {
  Rig rig;
  rig.run("CLIENT SETNAME first", 1);
  rig.run("SELECT 3", 2);
  rig.run("SUBSCRIBE news", 3);
  CHECK_THAT(rig.run("CLIENT INFO"), Contains("id=1 ") && Contains(" name=first "));
  for (const std::string field : {"qbuf", "qbuf-free", "argv-mem", "obl", "oll", "omem"}) {
    CHECK_THAT(rig.run("CLIENT INFO"), Contains(" " + field + "="));
  }
  CHECK_THAT(rig.run("CLIENT LIST DB 3"), Contains("id=2 ") && !Contains("id=3 "));
  CHECK_THAT(rig.run("CLIENT LIST TYPE pubsub"), Contains("flags=P ") && !Contains("id=2 "));
  CHECK(rig.run("CLIENT KILL TYPE normal") == integer(1));
  CHECK(rig.was_closed(2));
  CHECK_FALSE(rig.was_closed(3));
  CHECK_FALSE(rig.session(1).quitting);
  CHECK(rig.run("CLIENT KILL ID 1 SKIPME no") == integer(1));
  CHECK(rig.session(1).quitting);
}

TEST_CASE("SHUTDOWN stops the server without a reply") {
  Rig rig;
  CHECK_THAT(rig.run("SHUTDOWN SAVE"), StartsWith("-ERR"));
  CHECK_FALSE(rig.shut_down);
  CHECK(rig.run("SHUTDOWN NOSAVE").empty());
  CHECK(rig.shut_down);
}

TEST_CASE("OBJECT IDLETIME counts from the last use") {
  Rig rig;
  rig.run("SET k v");
  rig.advance(7s);
  rig.run("TTL k");
  CHECK(rig.run("OBJECT IDLETIME k") == integer(7));
  rig.run("TOUCH k");
  CHECK(rig.run("OBJECT IDLETIME k") == integer(0));
}

TEST_CASE("COMMAND and HELP describe the whole table") {
  Rig rig;
  rig.run(GENERATE("HELLO 2", "HELLO 3"));
  const auto count = static_cast<std::size_t>(decoded(rig.run("COMMAND COUNT")).number);
  CHECK(decoded(rig.run("COMMAND")).elements.size() == count);
  CHECK(decoded(rig.run("COMMAND DOCS")).elements.size() == 2 * count);
  CHECK_THAT(rig.run("COMMAND LIST FILTERBY ACLCAT string"),
             Contains(bulk("get")) && !Contains(bulk("del")));
  for (const store::CatalogEntry& entry : store::catalog()) {
    if (entry.subcommands.empty()) continue;
    const std::string help = rig.send({std::string(entry.command->name), "HELP"});
    for (const auto& child : entry.subcommands) {
      CHECK_THAT(help, Contains(std::string(child.command->summary)));
    }
  }
}
