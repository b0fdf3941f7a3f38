#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>

#include "apps/server/config/apply.h"
#include "apps/server/config/files.h"
#include "apps/server/config/foreign.h"
#include "store/shared/setting_values.h"
#include "tests/support/child_process.h"

namespace mayfly::test {
namespace {

using namespace std::string_literals;
using Catch::Contains;
using Catch::StartsWith;

/// The setting's value after the directives, or the error.
template <class Read>
std::string outcome(Read read, const std::string& name) {
  try {
    store::Settings settings;
    config::apply(read(), settings);
    return store::setting_named(name)->get(settings);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

std::string after(const std::string& text, const std::string& name = "port") {
  return outcome([&] { return config::parse(text, "my.conf"); }, name);
}

struct Files : TemporaryFolder {
  std::string at(const std::string& name) const { return path() + "/" + name; }
  void write(const std::string& name, const std::string& text) const {
    std::ofstream(at(name)) << text;
  }
  std::string read(const std::string& setting = "port") const {
    return outcome([&] { return config::read_file(at("main.conf")); }, setting);
  }
};

TEST_CASE("a file is read however it was saved") {
  const std::string text =
      GENERATE("maxmemory 100mb", "# A comment's quote\r\n\r\nmaxmemory 100mb\r\n",
               "# Old line ends\rmaxmemory 100mb\r", "\xEF\xBB\xBFmaxmemory 100mb\n",
               "\xEF\xBB\xBF# One\n\xEF\xBB\xBF# Two\nmaxmemory 100mb",
               "\t maxmemory\t\t100mb \t\n", "MaxMemory 100MB", "maxmemory \"100mb\"",
               "'maxmemory' '100Mb'", "maxmemory 1\n  # maxmemory 2\nmaxmemory 104857600");
  CHECK(after(text, "maxmemory") == "104857600");
}

TEST_CASE("quotes keep spaces, escapes and hashes") {
  CHECK(after(R"(dir "/my data/\x41#1")", "dir") == "/my data/A#1");
  CHECK(after(R"(dir 'C:\new')", "dir") == R"(C:\new)");
}

TEST_CASE("save lines add up, and an empty one clears them") {
  CHECK(after("save 900 1\nsave 300 10 60 10000", "save") == "900 1 300 10 60 10000");
  CHECK(after("save 900 1\nsave \"\"", "save").empty());
  CHECK(after("save 900 1\nsave ''\nsave 5 6", "save") == "5 6");
}

TEST_CASE("a line that cannot be honoured is named with its cause") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"replicaof 127.0.0.1 6379", "no replication"},
      {"SLAVEOF 127.0.0.1 6379", "no replication"},
      {"min-replicas-to-write 1", "no replication"},
      {"rename-command CONFIG \"\"", "cannot rename"},
      {"user default off", "only the default user"},
      {"aclfile users.acl", "only the default user"},
      {"cluster-enabled yes", "no cluster"},
      {"cluster-enabled \"\"", "no cluster"},
      {"loadmodule json.so", "no modules"},
      {"tls-protocols TLSv1.3", "TLS 1.2 and 1.3"},
      {"syslog-enabled yes", "logfile"},
      {"databases 32", "only \"16\""},
      {"maxmemroy 1gb", "maxmemroy is not a setting; did you mean maxmemory?"},
      {"repl-timeuot 60", "did you mean repl-timeout?"},
      {"colour red", "colour is not a setting"},
      {"maxmemory=1gb", "maxmemory must be followed by a plain space"},
      {"maxmemory\u00a01gb", "maxmemory must be followed by a plain space"},
      {"maxmemory", "needs a value"},
      {"hz", "needs a value"},
      {"maxmemory 1 gb", "takes one value"},
      {"maxmemory lots", "must be a memory value"},
      {"bind 127.0.0.1 # only here", "a comment needs a line of its own"},
      {"dir \"data", "a quote is left open"},
      {"dir \"a\\x00b\"", "zero byte"},
      {"\"\" yes", "not a setting"},
  }));
  CHECK_THAT(after("port 1\r\n\r\n" + line), StartsWith("my.conf, line 3: ") && Contains(cause));
}

TEST_CASE("UTF-16 is named as the cause") {
  CHECK_THAT(after("\xFF\xFEp\0o\0r\0t\0"s), Contains("my.conf") && Contains("UTF-16"));
}

TEST_CASE("no error quotes a password") {
  const std::string line =
      GENERATE("requirepass sesame sesame", "requirepass \"sesame", "requirepass=sesame",
               "requirepas sesame", "requirepass:sesame x", "sesame", "user a on >sesame",
               "tls-key-file-pass sesame", "requirepass sesame #sesame");
  CHECK_THAT(after(line), StartsWith("my.conf, line 1: ") && !Contains("sesame"));
}

TEST_CASE("what asks for nothing is passed over, and listed") {
  store::Settings settings;
  const auto lines = config::parse(
      "hz 10\nHZ 20\ncluster-enabled No\nreplicaof no one\naclfile ''\nport 1", "my.conf");
  CHECK(config::apply(lines, settings) ==
        config::PassedOver{"aclfile", "cluster-enabled", "hz", "replicaof"});
}

TEST_CASE("no directive has two meanings") {
  std::set<std::string> seen;
  for (const config::Foreign& foreign : config::foreign_directives()) {
    for (const std::string& name : store::setting_values::words_in(foreign.names)) {
      CAPTURE(name);
      CHECK(store::setting_named(name) == nullptr);
      CHECK(seen.insert(name).second);
    }
  }
}

TEST_CASE("included files are read in place, in the order of their names") {
  const Files files;
  files.write("b.part", "save 3 3\n");
  files.write("a.part", "save 2 2");
  files.write("main.conf", "save 1 1\ninclude " + files.at("*.part") + "\ninclude " +
                               files.at("none/*.conf") + "\nINCLUDE " + files.at("a.part"));
  CHECK(files.read("save") == "1 1 2 2 3 3 2 2");
  files.write("b.part", "\nport none");
  CHECK_THAT(files.read(), StartsWith(files.at("b.part") + ", line 2: port"));
}

TEST_CASE("a file's relative paths start from its dir") {
  const Files files;
  files.write("more.conf", "port 7");
  files.write("main.conf",
              "logfile my.log\npidfile ''\ndir " + files.path() + "\ninclude more.conf");
  CHECK(files.read("port") == "7");
  CHECK(files.read("logfile") == files.at("my.log"));
  CHECK(files.read("pidfile").empty());
}

TEST_CASE("includes are bounded") {
  const Files files;
  files.write("main.conf", "dir " + files.path() + "\ninclude 0");
  std::string cause;
  SECTION("a missing file") { cause = "main.conf, line 2: cannot read " + files.at("0: No such"); }
  SECTION("a folder") {
    std::filesystem::create_directory(files.at("0"));
    cause = "Is a directory";
  }
  SECTION("a pipe") {
    mkfifo(files.at("0").c_str(), 0600);
    cause = "is a pipe";
  }
  SECTION("a cycle") {
    files.write("0", "include ./main.conf");
    cause = "includes itself";
  }
  SECTION("a long chain") {
    for (int i = 0; i < 20; ++i) files.write(std::to_string(i), "include " + std::to_string(i + 1));
    cause = "more than 16 deep";
  }
  SECTION("a tree that doubles") {
    for (int i = 0; i < 12; ++i) {
      const std::string next = "include " + std::to_string(i + 1) + "\n";
      files.write(std::to_string(i), next + next);
    }
    files.write("12", "");
    cause = "past its limit";
  }
  SECTION("a huge file") {
    files.write("0", "");
    std::filesystem::resize_file(files.at("0"), 1ULL << 32);
    cause = "past its limit";
  }
  CHECK_THAT(files.read(), Contains(cause));
}

}  // namespace
}  // namespace mayfly::test
