#include "resp/request_parser.h"

#include <catch2/catch.hpp>
#include <random>
#include <string>

namespace mayfly::resp {
namespace {

using namespace std::string_literals;
using Request = std::vector<std::string>;
using Requests = std::vector<Request>;

constexpr std::size_t longest_argument = 1000;

/// Feeds a parser as a connection does, moving the unread bytes at every arrival.
struct Stream {
  void feed(std::string_view bytes) {
    std::vector<char> moved(unread.size() + bytes.size());
    std::ranges::copy(bytes, std::ranges::copy(unread, moved.begin()).out);
    std::span<char> rest(moved);
    std::vector<std::string_view> args;
    while (const std::size_t size = parser.parse(rest, longest_argument, args)) {
      if (!args.empty()) requests.emplace_back(args.begin(), args.end());
      args.clear();
      rest = rest.subspan(size);
    }
    if (!args.empty()) FAIL("an incomplete request left arguments behind");
    unread.assign(rest.begin(), rest.end());
  }

  RequestParser parser;
  std::string unread;
  Requests requests;
};

/// The requests in `bytes` and then, if the stream is refused, {"refused", cause}.
Requests parse(std::string_view bytes, std::size_t first_piece = SIZE_MAX,
               std::size_t later_pieces = SIZE_MAX) {
  Stream stream;
  try {
    for (std::size_t piece = first_piece; !bytes.empty(); piece = later_pieces) {
      stream.feed(bytes.substr(0, piece));
      bytes.remove_prefix(std::min(piece, bytes.size()));
    }
  } catch (const ProtocolError& error) {
    stream.requests.push_back({"refused", error.what()});
  }
  return stream.requests;
}

Requests one(const Request& request) { return Requests(1, request); }
Requests refused(const char* cause) { return one({"refused", cause}); }

void check_at_every_split(const std::string& bytes, const Requests& expected) {
  CAPTURE(bytes);
  for (std::size_t split = 0; split <= bytes.size(); ++split) {
    CAPTURE(split);
    REQUIRE(parse(bytes, split) == expected);
    REQUIRE(parse(bytes, split, 1) == expected);
  }
}

TEST_CASE("a pipeline parses the same wherever it is split") {
  const std::string long_value(100, 'x');
  check_at_every_split(
      "*3\r\n$3\r\nSET\r\n$0\r\n\r\n$10\r\n\r\n\0*$\xff\r\n12\r\n"s
      "\r\n\nget \"a b\"\r\n*0\r\n*-1\r\nPING\n*2\r\n$4\r\nECHO\r\n$100\r\n" +
          long_value + "\r\n",
      {Request{"SET", "", "\r\n\0*$\xff\r\n12"s}, Request{"get", "a b"}, Request{"PING"},
       Request{"ECHO", long_value}});
}

TEST_CASE("a malformed request is refused with its cause wherever it is split") {
  const std::pair<std::string, const char*> cases[] = {
      {"*x\r\n", "invalid multibulk length"},
      {"*\r\n", "invalid multibulk length"},
      {"*01\r\n", "invalid multibulk length"},
      {"*1\n", "invalid multibulk length"},
      {"*99999999999999999999\r\n", "invalid multibulk length"},
      {"*" + std::string(40, '1'), "invalid multibulk length"},
      {"*1\r\n:1\r\n", "expected '$', got ':'"},
      {"*1\r\n$-1\r\n", "invalid bulk length"},
      {"*1\r\n$+1\r\n", "invalid bulk length"},
      {"*1\r\n$9223372036854775807\r\n", "invalid bulk length"},
      {"*1\r\n$1\r\nabc", "invalid CRLF in request"},
      {"GET \"a\r\n", "unbalanced quotes in request"},
      {"GET 'a\r\n", "unbalanced quotes in request"},
      {"GET \"a\"b\r\n", "unbalanced quotes in request"},
      {"GET \"a\\\n", "unbalanced quotes in request"},
  };
  for (const auto& [bytes, cause] : cases) {
    check_at_every_split("PING\r\n" + bytes, {Request{"PING"}, Request{"refused", cause}});
  }
}

TEST_CASE("a limit is enforced on the header, before the data comes") {
  CHECK(parse("*1\r\n$1000\r\n").empty());
  CHECK(parse("*1\r\n$1001\r\n") == refused("invalid bulk length"));
  CHECK(parse("*" + std::to_string(most_arguments) + "\r\n").empty());
  CHECK(parse("*" + std::to_string(most_arguments + 1) + "\r\n") ==
        refused("invalid multibulk length"));
}

TEST_CASE("a large argument count reserves nothing") {
  std::string bytes = "*8000000\r\n$1\r\na\r\n";
  std::vector<std::string_view> args;
  CHECK(RequestParser().parse(bytes, longest_argument, args) == 0);
  CHECK(args.capacity() < 100);
}

TEST_CASE("a typed line may be as long as the limit and no longer") {
  const std::string longest(longest_inline_line, 'a');
  CHECK(parse(longest + "\r\n", 1000, 1000) == one({longest}));
  CHECK(parse(longest + "a\r\n", 1000, 1000) == refused("too big inline request"));
  CHECK(parse(longest + "aa") == refused("too big inline request"));
}

TEST_CASE("typed lines take quotes and escapes as redis-cli does") {
  const std::pair<std::string, Request> cases[] = {
      {" set\t a  b ", {"set", "a", "b"}},
      {R"(x "" '')", {"x", "", ""}},
      {R"(x "\n\r\t\b\a\\\"\q")", {"x", "\n\r\t\b\a\\\"q"}},
      {R"(x "\x41\x00\xfF" "\xZZ" "\x4")", {"x", "A\0\xff"s, "xZZ", "x4"}},
      {R"(x 'it\'s \n "so"')", {"x", R"(it's \n "so")"}},
      {R"(x key:"a b" a\n)", {"x", "key:a b", "a\\n"}},
      {"\xEF\xBB\xBFx y", {"x", "y"}},
  };
  for (const auto& [line, words] : cases) check_at_every_split(line + "\r\n", one(words));
}

TEST_CASE("an HTTP request runs nothing") {
  for (const char* line :
       {"GET / HTTP/1.1", "POST /x HTTP/1.0", "post", "SET /key HTTP/1.1", "OPTIONS * HTTP/1.1",
        "GET http://a/ HTTP/1.1", "CONNECT a:1 HTTP/1.1", "Host: a"}) {
    check_at_every_split(line + "\r\nFLUSHALL\r\n"s, refused("this port speaks RESP, not HTTP"));
  }
  CHECK(parse("SET version HTTP/1.1\r\n") == one({"SET", "version", "HTTP/1.1"}));
}

TEST_CASE("damaged input gives the same outcome whole as a byte at a time") {
  constexpr std::string_view alphabet = "*$\r\n019-\"\\x ";
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes =
        "*2\r\n$3\r\nGET\r\n$10\r\n0123456789\r\nECHO \"a\\x41\"\r\n*1\r\n$0\r\n\r\n";
    for (int change = 0; change < 2; ++change) {
      const char byte = alphabet[random() % alphabet.size()];
      bytes[random() % bytes.size()] = byte;
    }
    CAPTURE(bytes);
    REQUIRE(parse(bytes) == parse(bytes, 1, 1));
  }
}

}  // namespace
}  // namespace mayfly::resp
