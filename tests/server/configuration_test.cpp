#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>

#include "tests/server/server.h"

namespace mayfly::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using Catch::StartsWith;

std::string text_of(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// A configuration file, and a folder and a port for the servers that are started with it.
class Site : TemporaryFolder {
 public:
  explicit Site(const std::string& text) { write("my.conf", text); }

  std::string at(const std::string& name) const { return path() + "/" + name; }
  void write(const std::string& name, const std::string& text) { std::ofstream(at(name)) << text; }

  Words command(const std::string& flags, const std::string& environment = "") const {
    return words_of("env " + environment + " " + server_program() + " " + at("my.conf") +
                    " --threads 1 --port " + std::to_string(port) + " --dir " + path() +
                    " --logfile " + at("log") + " --pidfile " + at("pid") + " " + flags);
  }

  SocketClient start(const std::string& flags = "", const std::string& environment = "") {
    fs::remove(at("log"));
    server.emplace(command(flags, environment));
    await_that("the server is ready",
               [&] { return !server->running() || Contains("is ready").match(log()); });
    if (!server->running()) throw std::runtime_error(server->log());
    return SocketClient(port);
  }

  std::string refusal(const std::string& flags = "", const std::string& environment = "") const {
    ChildProcess program(command(flags, environment));
    CHECK(program.wait() == 1);
    return program.log();
  }

  std::string log() const { return text_of(at("log")); }

  const std::uint16_t port = free_port();
  std::optional<ChildProcess> server;
};

TEST_CASE("flags override the file, which INFO names") {
  Site site("maxclients 50\nmaxmemory 1GB\nsave 900 1\n");
  SocketClient client = site.start("--MaxClients=60 --save 10 2 --save '20 3' --io-threads 4");
  CHECK(client.run("CONFIG GET maxclients") == bulks({"maxclients", "60"}));
  CHECK(client.run("CONFIG GET maxmemory") == bulks({"maxmemory", "1073741824"}));
  CHECK(client.run("CONFIG GET save") == bulks({"save", "10 2 20 3"}));
  CHECK_THAT(client.run("INFO server"), Contains("config_file:" + site.at("my.conf\r\n")));
  CHECK_THAT(client.run("CONFIG REWRITE"), StartsWith("-ERR") && Contains(site.at("my.conf")));
  CHECK_THAT(site.log(), Contains("Redis or Valkey: io-threads\n"));
  CHECK_THAT(site.refusal("--include " + site.at("none")), Contains("cannot read"));
}

TEST_CASE("the stock files of Redis and Valkey start the server, and keep data") {
  const char* const folder = std::getenv("MAYFLY_STOCK_CONFIGS");
  if (folder == nullptr) {
    WARN("Skipped: MAYFLY_STOCK_CONFIGS is not set");
    return;
  }
  const std::string name = GENERATE("/redis.conf", "/valkey.conf");
  Site site(text_of(folder + name));
  CHECK(site.start("--daemonize no").run("SET key kept") == ok);
  CHECK_THAT(site.log(), Contains("Passed over") && Contains("rdbcompression"));
  CHECK(site.server->stop() == 0);
  SocketClient client = site.start("--daemonize no");
  CHECK(client.run("GET key") == bulk("kept"));
  CHECK(client.run("CONFIG GET save") == bulks({"save", "3600 1 300 100 60 10000"}));
}

TEST_CASE("every directive of Valkey is accepted at its default") {
  const char* const program = std::getenv("MAYFLY_PEER_SERVER");
  if (program == nullptr) {
    WARN("Skipped: MAYFLY_PEER_SERVER is not set");
    return;
  }
  const ServerProcess peer(program, {"--bind", "127.0.0.1"});
  const auto pairs = decoded(SocketClient(peer.port()).run("CONFIG GET *")).elements;
  REQUIRE(pairs.size() > 400);
  std::string text;
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    text += pairs[i].text + " '" + pairs[i + 1].text + "'\n";
  }
  CHECK(Site(text).start().run("PING") == "+PONG\r\n");
}

TEST_CASE("an empty store does not start beside Redis's data, whatever the file calls it") {
  const std::string directive = GENERATE("dbfilename", "appendfilename", "appenddirname");
  Site site(directive + " theirs");
  site.write("theirs", "data");
  CHECK_THAT(site.refusal(), Contains(site.at("theirs")) && Contains("--import-rdb"));
  CHECK_THAT(site.log(), Contains("--import-rdb"));
}

TEST_CASE("the password comes from a flag, else the environment, else the file") {
  Site site("requirepass in-file");
  site.write("secret", "\xEF\xBB\xBFin a file \r\n");
  const std::string from_file = "--requirepass-file " + site.at("secret");
  const auto [flags, environment, password] =
      GENERATE_REF(table<std::string, std::string, std::string>({
          {"", "", "in-file"},
          {"", "MAYFLY_REQUIREPASS=outer", "outer"},
          {"FILE", "MAYFLY_REQUIREPASS=outer", "in a file "},
          {"--requirepass-file none --requirepass -h[a,b]", "MAYFLY_REQUIREPASS=outer", "-h[a,b]"},
      }));
  SocketClient client = site.start(flags == "FILE" ? from_file : flags, environment);
  CHECK_THAT(client.run("GET key"), StartsWith("-NOAUTH"));
  CHECK(client.send({"AUTH", password}) == ok);
  CHECK_THAT(site.log(), !Contains(password));
}

TEST_CASE("a password that went missing stops the start") {
  Site site("");
  CHECK_THAT(site.refusal("", "MAYFLY_REQUIREPASS="), Contains("MAYFLY_REQUIREPASS"));
  const std::string flag = "--requirepass-file " + site.at("secret");
  CHECK_THAT(site.refusal(flag), Contains("cannot read"));
  for (const std::string& text :
       {std::string("\n"), repeated("sesame\n", 2), repeated("sesame", 999)}) {
    site.write("secret", text);
    CHECK_THAT(site.refusal(flag), Contains(site.at("secret")) && !Contains("sesame"));
  }
}

TEST_CASE("with no password, an address beyond loopback stops the start") {
  CHECK_THAT(Site("").refusal("--bind 127.0.0.1 -::*"),
             Contains("bind -::* is not a loopback") && Contains("--protected-mode no"));
}

TEST_CASE("the log goes on in a new file after it was moved away") {
  Site site("");
  site.start();
  fs::rename(site.at("log"), site.at("log.1"));
  CHECK(site.server->stop() == 0);
  CHECK_THAT(site.log(), Contains("Shutting down") && !Contains("is ready"));
  CHECK(site.server->log().empty());
  CHECK_THAT(site.refusal("--logfile none/log"), Contains("cannot open the logfile none/log"));
}

TEST_CASE("with daemonize, the command returns once the server is ready, or fails with it") {
  Site site("daemonize yes");
  REQUIRE(ChildProcess(site.command("")).wait() == 0);
  const std::string pid = text_of(site.at("pid"));
  SocketClient client(site.port);
  CHECK_THAT(client.run("INFO server"), Contains("process_id:" + pid.substr(0, pid.size() - 1)));
  CHECK_THAT(site.refusal(), Contains("in use"));
  CHECK(text_of(site.at("pid")) == pid);
  client.write({"SHUTDOWN"});
  await_that("the pidfile is removed", [&] { return !fs::exists(site.at("pid")); });
}

TEST_CASE("a supervised server stays in front, and tells its supervisor how it is") {
  Site site("daemonize yes\nsupervised auto");
  sockaddr_un address{.sun_family = AF_UNIX};
  site.at("notify").copy(address.sun_path, sizeof address.sun_path - 1);
  const int supervisor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  REQUIRE(bind(supervisor, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
  site.start("", "NOTIFY_SOCKET=" + site.at("notify"));
  CHECK(site.server->stop() == 0);
  for (const std::string expected : {"READY=1", "STOPPING=1"}) {
    char news[64] = {};
    recv(supervisor, news, sizeof news - 1, 0);
    CHECK(news == expected);
  }
  close(supervisor);
}

}  // namespace
}  // namespace mayfly::test
