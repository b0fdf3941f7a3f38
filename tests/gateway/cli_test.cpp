#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "tests/gateway/site.h"

namespace mayfly::test {
namespace {

Words cli(const Site& site, Words words) {
  words.insert(words.begin(), {CLI_PROGRAM, "--port", std::to_string(site.caf_port)});
  return words;
}

/// The exit status, then the output.
std::string outcome(const Words& command) {
  ChildProcess process(command);
  const int status = process.wait();
  return std::to_string(status) + ' ' + process.log();
}

Words with_files(const std::string& input, const std::string& output, Words command) {
  command.insert(command.begin(),
                 {"sh", "-c", "out=$1; shift; exec \"$@\" <\"$0\" >\"$out\"", input, output});
  return command;
}

std::string outcome_of_input(const Site& site, const std::string& lines) {
  const TemporaryFolder folder;
  const std::string input = folder.path() + "/input";
  std::ofstream(input) << lines;
  return outcome(with_files(input, "/dev/null", cli(site, {})));
}

void await_subscription(ChildProcess& process) {
  REQUIRE(
      eventually([&] { return !process.running() || process.log().starts_with("Subscribed"); }));
}

/// A terminal for a child process to sit at.
class Terminal {
 public:
  Terminal() {
    REQUIRE(grantpt(descriptor_) == 0);
    REQUIRE(unlockpt(descriptor_) == 0);
  }
  ~Terminal() { close(descriptor_); }

  Words seat(const Words& command) const {
    return with_files(ptsname(descriptor_), ptsname(descriptor_), command);
  }
  void type(std::string_view keys) const {
    REQUIRE(write(descriptor_, keys.data(), keys.size()) == std::ssize(keys));
  }
  /// Reads up to the text.
  bool shows(std::string_view text) {
    return eventually([&] {
      for (char byte = 0; read(descriptor_, &byte, 1) == 1;) screen_ += byte;
      const std::size_t found = screen_.find(text);
      if (found != std::string::npos) screen_.erase(0, found + text.size());
      return found != std::string::npos;
    });
  }

 private:
  int descriptor_ = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  std::string screen_;
};

}  // namespace

TEST_CASE("mayfly-cli runs a command, and its exit status tells the kinds of failure apart") {
  Site site;
  CHECK(outcome(cli(site, {"SET", "watch", "--json"})) == "0 OK\n");
  CHECK(outcome(cli(site, {"MGET", "watch", "none"})) == "0 1) \"--json\"\n2) (nil)\n");
  CHECK(outcome(cli(site, {"-n", "1", "INCRBY", "watch", "-5"})) == "0 (integer) -5\n");
  CHECK(outcome(cli(site, {"INCR", "watch"})) ==
        "1 (error) ERR value is not an integer or out of range\n");
  site.run("HSET h f v");
  CHECK(outcome(cli(site, {"HGETALL", "h"})) == "0 1) \"f\" => \"v\"\n");
  CHECK(outcome(cli(site, {"--json", "HGETALL", "h"})) == "0 {\"f\":\"v\"}\n");
  CHECK(outcome(cli(site, {"--jsn", "PING"})).starts_with("3 mayfly-cli: "));
  CHECK(outcome(cli(site, {"watch", "a", "b"})).starts_with("3 mayfly-cli: "));
  CHECK(outcome(cli(site, {"SHUTDOWN"})).starts_with("0 "));
  site.server->wait();
  CHECK(outcome(cli(site, {"PING"})).starts_with("2 mayfly-cli: cannot reach 127.0.0.1 port"));
}

TEST_CASE("mayfly-cli runs the lines of its input in one session") {
  Site site;
  const TemporaryFolder folder;
  const std::string input = folder.path() + "/input";
  const std::string output = folder.path() + "/output";
  std::ofstream(input) << "select 2\r\n\nset a \"b c\\n\"\nget \"a\nget a\nquit\ndel a\n";
  CHECK(outcome(with_files(input, output, cli(site, {"--raw"}))) ==
        "1 (error) ERR unbalanced quotes in line 4\n");
  std::ifstream printed(output);
  CHECK(std::string(std::istreambuf_iterator<char>(printed), {}) == "OK\nOK\nb c\n\n");
}

TEST_CASE("mayfly-cli reads long lines whole, and passes over one that no server would take") {
  Site site;
  for (const std::size_t size : {65'534U, 65'535U, 65'536U, 131'070U}) {
    const std::string value(size - std::string_view("set a ").size(), 'v');
    for (const char* end : {"", "\n"}) {
      CHECK(outcome_of_input(site, "del a\nset a " + value + end) == "0 ");
      CHECK(outcome(cli(site, {"--raw", "STRLEN", "a"})) ==
            "0 " + std::to_string(value.size()) + "\n");
    }
  }

  const TemporaryFolder folder;
  const std::string input = folder.path() + "/input";
  std::ofstream(input).seekp((1 << 30) + 1) << "\nset a next\n";
  CHECK(outcome(with_files(input, "/dev/null", cli(site, {}))) ==
        "1 (error) ERR more than 1 GiB in line 1\n");
  CHECK(outcome(cli(site, {"--raw", "GET", "a"})) == "0 next\n");
}

TEST_CASE("mayfly-cli runs no line that a failed read cut short") {
  Site site;
  CHECK(outcome(cli(site, {"SET", "user:1", "kept"})) == "0 OK\n");
  // The child inherits both ends, so its read finds the pipe empty but not ended.
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), O_NONBLOCK) == 0);
  const std::string_view part = "DEL user:1";
  REQUIRE(write(ends[1], part.data(), part.size()) == std::ssize(part));
  Words command = cli(site, {});
  command.insert(command.begin(), {"bash", "-c", "exec \"$@\" <&$0", std::to_string(ends[0])});
  CHECK(outcome(command) ==
        "3 mayfly-cli: cannot read standard input: Resource temporarily unavailable\n");
  for (const int end : ends) close(end);
  CHECK(outcome(cli(site, {"--raw", "GET", "user:1"})) == "0 kept\n");
}

TEST_CASE("a transaction on standard input that fails in any way exits 1") {
  Site site;
  CHECK(outcome_of_input(site, "MULTI\nSET a 2\nSET b \"x\nEXEC\nMULTI\nSET c x\nEXEC\n") ==
        "1 (error) ERR unbalanced quotes in line 3\n"
        "(error) EXECABORT Transaction discarded because of previous errors.\n");
  CHECK(site.run("GET c") == bulk("x"));
  CHECK(outcome_of_input(site, "MULTI\nINCR c\nEXEC\n") == "1 ");
  for (const std::string ending : {"", "quit\n", "DISCARD now\n"}) {
    CHECK_THAT(outcome_of_input(site, "MULTI\nSET a 2\n" + ending),
               Catch::StartsWith("1 ") && Catch::Contains("the input ended inside MULTI"));
  }
  for (const std::string fault : {"SUBSCRIBE news", "EXEC now"}) {
    CHECK(outcome_of_input(site, "MULTI\nSET a 2\n" + fault + "\nEXEC\n").starts_with("1 "));
  }
  CHECK(outcome_of_input(site, "MULTI\nSET a 2\nDISCARD\nMULTI\nGET a\nEXEC\n") == "0 ");
  CHECK(site.run("EXISTS a b") == integer(0));
}

TEST_CASE("mayfly-cli stops reading its input when the server is lost") {
  const std::string opening = GENERATE("PING", "MULTI", "WATCH a");
  Site site;
  const TemporaryFolder folder;
  const std::string input = folder.path() + "/input";
  REQUIRE(mkfifo(input.c_str(), 0600) == 0);
  ChildProcess process(with_files(input, "/dev/stderr", cli(site, {})));
  std::ofstream lines(input);
  lines << opening << '\n' << std::flush;
  REQUIRE(eventually([&] { return !process.log().empty(); }));
  CHECK(site.run("CLIENT KILL TYPE normal") == integer(1));
  lines << "SET a 1\nSET b 1\nEXEC\n";
  lines.close();
  CHECK(process.wait() == 2);
  CHECK(site.run("DBSIZE") == integer(0));
}

TEST_CASE("a byte order mark before the input is skipped") {
  Site site;
  CHECK(outcome_of_input(site, "\ufeffSET a \ufeff\n") == "0 ");
  CHECK(site.run("GET a") == bulk("\ufeff"));
}

TEST_CASE("mayfly-cli's advice suits a terminal") {
  Site site;
  for (const char* count : {"0", "-1", "1.5"}) {
    CHECK(outcome(cli(site, {"watch", "--count", count})) ==
          "3 mayfly-cli: --count: must be a whole number, 1 or more\n");
  }
  for (const Words& words : {Words{"tail", "typo"}, Words{"tail", "typo", "--group", "g"}}) {
    CHECK(outcome(cli(site, words)) ==
          "1 (error) ERR no feed or stream is named 'typo'; FEED.LIST shows the feeds\n");
  }
  CHECK(outcome(cli(site, {"SUBSCRIBE", "news"})) ==
        "1 (error) ERR SUBSCRIBE and RESET do not work here; for messages, run `mayfly-cli "
        "listen`\n");
}

TEST_CASE("keys and values never reach the terminal as control codes") {
  Site site;
  SocketClient(site.port).send({"MSET", "a", "\x1b[2J\r\x7f\u009b\u202e é", "b", "\xc2\x1b\x9b"});
  CHECK(outcome(cli(site, {"MGET", "a", "b"})) == R"(0 1) "\x1b[2J\r\x7f\x9b\u202e é"
2) "\xc2\x1b\x9b"
)");
  CHECK(outcome(cli(site, {"--json", "MGET", "a", "b"})) ==
        R"(0 ["\u001b[2J\r\u007f\u009b\u202e \u00e9",{"base64":"whub"}])"
        "\n");
  CHECK_FALSE(outcome(cli(site, {"\x1b[2J"})).contains('\x1b'));
  CHECK_FALSE(
      outcome(cli(site, {"EVAL", "return {ok = redis.call('GET', 'a')}", "0"})).contains('\x1b'));
  CHECK(outcome(Terminal().seat(cli(site, {"--raw", "GET", "a"}))) ==
        "3 mayfly-cli: --raw is not for a terminal\n");
}

TEST_CASE("mayfly-cli watch shows events with no server setting") {
  Site site;
  ChildProcess json(
      cli(site, {"watch", "--events", "expired,del", "order:*", "--json", "--count", "1"}));
  ChildProcess text(cli(site, {"watch", "order:*", "--count", "1"}));
  ChildProcess channels(cli(site, {"listen", "news", "--count", "1"}));
  for (ChildProcess* process : {&json, &text, &channels}) await_subscription(*process);
  site.run("SET other 1 PX 1");
  site.run(R"(SET "order:\x1b" unpaid PX 10)");
  site.run("PUBLISH news hello");
  for (ChildProcess* process : {&json, &text, &channels}) CHECK(process->wait() == 0);
  CHECK_THAT(json.log(),
             Catch::Contains(R"({"event":"expired","key":"order:\u001b","database":0,"time":)"));
  CHECK_THAT(text.log(), Catch::EndsWith("Z db0 set \"order:\\x1b\"\n"));
  CHECK_THAT(channels.log(), Catch::EndsWith("\"news\" \"hello\"\n"));
}

TEST_CASE("mayfly-cli tail follows a feed, and in a group acknowledges what it printed") {
  Site site;
  site.run("XADD feed 1 key a");
  ChildProcess tail(cli(site, {"tail", "feed", "--count", "1"}));
  await_subscription(tail);
  site.run("XADD feed 2 key b");
  CHECK(tail.wait() == 0);
  CHECK(tail.log() == "Subscribed to feed\n2-0 key=\"b\"\n");

  const Words in_group = cli(site, {"tail", "feed", "--group", "g", "--json", "--count", "1"});
  CHECK_THAT(outcome(in_group), Catch::Contains(R"({"id":"1-0","fields":{"key":"a"}})"));
  CHECK_THAT(outcome(in_group), Catch::Contains(R"({"id":"2-0","fields":{"key":"b"}})"));
}

TEST_CASE("the prompt completes commands and remembers lines") {
  Site site;
  const TemporaryFolder home;
  Words command = cli(site, {});
  command.insert(command.begin(), {"env", "HOME=" + home.path(), "TERM=xterm"});
  const auto visit = [&](std::string_view keys, std::string_view answer) {
    Terminal terminal;
    ChildProcess prompt(terminal.seat(command));
    REQUIRE(terminal.shows("> "));
    terminal.type(keys);
    CHECK(terminal.shows(answer));
    REQUIRE(terminal.shows("> "));
    terminal.type("quit\n");
    CHECK(prompt.wait() == 0);
  };
  visit("incrbyf\tn 1.25\n", "\"1.25\"");
  visit("\x10\x10\n", "\"2.5\"");
  visit("CLIENT GETN\t\n", "\"mayfly-cli\"");
}

}  // namespace mayfly::test
