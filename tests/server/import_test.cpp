#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>

#include "tests/server/server.h"

using namespace mayfly::test;
using Catch::Contains;
namespace fs = std::filesystem;

namespace {

const std::string sample = MAYFLY_DUMPS "/valkey-9.1.rdb";

struct DataFolder : TemporaryFolder {
  std::string flag() const { return "--dir " + path(); }
  std::string importing(const std::string& dump) const { return flag() + " --import-rdb " + dump; }
};

/// The output of a start that must fail.
std::string refusal(const std::string& flags) {
  ChildProcess process(
      words_of(server_program() + " --port " + std::to_string(free_port()) + " " + flags));
  CHECK(process.wait() == 1);
  return process.log();
}

}  // namespace

TEST_CASE("an import and the writes after it survive a kill") {
  const DataFolder data;
  const std::string mode = GENERATE("", " --appendonly no");
  {
    ServerProcess server(server_program(), words_of(data.importing(sample) + mode));
    CHECK(SocketClient(server.port()).run("SET later 1") == ok);
    CHECK_THAT(server.log(), Contains("Loaded 30 keys"));
    server.stop(SIGKILL);
  }
  CHECK_THAT(refusal(data.importing(sample)), Contains("is not empty"));
  Server server(data.flag());
  CHECK(server.run("DBSIZE") == integer(mode.empty() ? 29 : 28));
  CHECK(server.run("LLEN list:long") == integer(400));
  CHECK(server.run("XACK stream workers 2-198") == integer(1));
  CHECK(server.run("HPEXPIRETIME timed:large FIELDS 1 a") == "*1\r\n" + integer(4102444800001));
}

TEST_CASE("a refused import leaves the folder empty") {
  const DataFolder data;
  CHECK_THAT(refusal(data.importing(MAYFLY_DUMPS "/module.rdb")), Contains("vectorset"));
  CHECK_THAT(refusal(data.importing("absent.rdb")), Contains("cannot open absent.rdb"));
  CHECK_THAT(refusal(data.importing(data.path())), Contains("not a regular file"));
  CHECK(fs::is_empty(data.path()));
}

TEST_CASE("a dump in the folder stops an empty store until it has been imported") {
  const DataFolder data;
  const std::string dump = data.path() + "/dump.rdb";
  fs::copy(sample, dump);
  CHECK_THAT(refusal(data.flag()), Contains("--import-rdb " + dump));
  CHECK(Server(data.importing(dump), 2).run("FLUSHALL") == ok);
  CHECK(Server(data.flag(), 2).run("DBSIZE") == integer(0));

  fs::copy(MAYFLY_DUMPS "/cluster.rdb", dump, fs::copy_options::overwrite_existing);
  CHECK_THAT(refusal(data.flag()), Contains("--import-rdb"));
  CHECK(Server(data.importing(dump), 2).run("DBSIZE") == integer(2));

  fs::copy(sample, dump, fs::copy_options::overwrite_existing);
  Server server(data.flag(), 2);
  CHECK(server.run("DBSIZE") == integer(2));
  CHECK_THAT(server.log(), Contains("has not been imported"));
}

TEST_CASE("a pure cache imports without writing a file") {
  Server server("--appendonly no --save \"\" --import-rdb " + sample);
  CHECK(server.run("GET plain") == bulk("hello"));
  CHECK_FALSE(fs::exists(server.folder() + "/mayfly-data"));
}

TEST_CASE("imported keys that are already due expire by themselves") {
  using namespace std::string_literals;
  const DataFolder data;
  const std::string dump = data.path() + "/due.rdb";
  std::ofstream(dump) << "REDIS0011\xfc\1\0\0\0\0\0\0\0\0\1k\1v\xff\0\0\0\0\0\0\0\0"s;
  Server server(data.importing(dump));
  server.await("expired_keys", 1);
  CHECK(server.run("DBSIZE") == integer(0));
}
