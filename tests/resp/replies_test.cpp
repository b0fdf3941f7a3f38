#include <catch2/catch.hpp>
#include <limits>
#include <random>
#include <string>

#include "resp/reader.h"
#include "resp/writer.h"

namespace mayfly::resp {
namespace {

using namespace std::string_literals;

template <class Write>
std::string written(Protocol protocol, Write write) {
  Buffer buffer;
  Writer writer(buffer, protocol);
  write(writer);
  return std::string(buffer.view());
}

template <class Write>
void check_written(Write write, std::string_view resp2, std::string_view resp3 = {}) {
  CHECK(written(Protocol::resp2, write) == resp2);
  CHECK(written(Protocol::resp3, write) == (resp3.empty() ? resp2 : resp3));
}

TEST_CASE("each RESP3 type has its RESP2 stand-in") {
  check_written([](Writer& out) { out.ok(); }, "+OK\r\n");
  check_written([](Writer& out) { out.integer(std::numeric_limits<std::int64_t>::min()); },
                ":-9223372036854775808\r\n");
  check_written([](Writer& out) { out.bulk("a\0\r\n"s); }, "$4\r\na\0\r\n\r\n"s);
  check_written([](Writer& out) { out.bulk({}); }, "$0\r\n\r\n");
  check_written([](Writer& out) { out.bulk_or_null(std::nullopt); }, "$-1\r\n", "_\r\n");
  check_written([](Writer& out) { out.null_array(); }, "*-1\r\n", "_\r\n");
  check_written([](Writer& out) { out.real(1.5); }, "$3\r\n1.5\r\n", ",1.5\r\n");
  check_written([](Writer& out) { out.boolean(true); }, ":1\r\n", "#t\r\n");
  check_written([](Writer& out) { out.boolean(false); }, ":0\r\n", "#f\r\n");
  check_written([](Writer& out) { out.verbatim("hi"); }, "$2\r\nhi\r\n", "=6\r\ntxt:hi\r\n");
  check_written([](Writer& out) { out.map(2); }, "*4\r\n", "%2\r\n");
  check_written([](Writer& out) { out.set(2); }, "*2\r\n", "~2\r\n");
  check_written([](Writer& out) { out.push(2); }, "*2\r\n", ">2\r\n");
}

TEST_CASE("users' text in a status or error cannot forge a reply") {
  check_written([](Writer& out) { out.error("ERR a\r\n+OK"); }, "-ERR a  +OK\r\n");
  check_written([](Writer& out) { out.status("a\nb"); }, "+a b\r\n");
}

TEST_CASE("a count can be written after its elements") {
  check_written(
      [](Writer& out) {
        out.ok();
        const auto outer = out.mark();
        out.integer(1);
        out.set_at(out.mark(), 0);
        out.map_at(outer, 1);
      },
      "+OK\r\n*2\r\n:1\r\n*0\r\n", "+OK\r\n%1\r\n:1\r\n~0\r\n");
}

TEST_CASE("a reply is read only when all of it has come") {
  const std::string bytes =
      "%1\r\n+key\r\n*9\r\n$4\r\na\r\nb\r\n:-7\r\n_\r\n$-1\r\n*-1\r\n,1.5\r\n#t\r\n-ERR no\r\n"
      "~1\r\n=5\r\ntxt:a\r\n";
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    std::string_view part(bytes.data(), size);
    REQUIRE_FALSE(read_reply(part));
    REQUIRE_FALSE(skip_reply(part));
    REQUIRE(part.size() == size);
  }

  const Reply elements{Type::array,
                       "",
                       9,
                       {{Type::bulk, "a\r\nb"},
                        {Type::integer, "-7", -7},
                        {},
                        {},
                        {},
                        {Type::real, "1.5"},
                        {Type::boolean, "", 1},
                        {Type::error, "ERR no"},
                        {Type::set, "", 1, {{Type::verbatim, "txt:a"}}}}};
  const std::string twice = bytes + bytes + "+next";
  std::string_view input = twice;
  CHECK(read_reply(input) == Reply{Type::map, "", 1, {{Type::status, "key"}, elements}});
  CHECK(skip_reply(input) == bytes);
  CHECK(input == "+next");
}

TEST_CASE("a malformed reply is refused") {
  for (std::string_view bytes : {"?\r\n", ":x\r\n", "$-2\r\n", "$99999999999\r\n", "*1.5\r\n"}) {
    CAPTURE(bytes);
    CHECK_THROWS_AS(read_reply(bytes), ProtocolError);
  }
  std::string nested;
  for (int depth = 0; depth <= deepest_reply; ++depth) nested += "*1\r\n";
  std::string_view input = nested;
  CHECK_THROWS_WITH(read_reply(input), "reply is nested too deeply");
}

TEST_CASE("a buffer holds what a string would, in memory bounded by its content") {
  std::mt19937 random(1);
  Buffer buffer;
  std::string model;
  std::size_t largest = 0;
  for (int step = 0; step < 5000; ++step) {
    const std::string text(random() % 300 + 1, static_cast<char>('a' + step % 26));
    const std::size_t place = random() % (model.size() + 1);
    switch (random() % 8) {
      case 0:
        buffer.insert(place, text);
        model.insert(place, text);
        break;
      case 1:
        buffer.truncate(place);
        model.resize(place);
        break;
      case 2:
      case 3:
        buffer.consume(place);
        model.erase(0, place);
        break;
      default: buffer.append(text); model += text;
    }
    REQUIRE(buffer.view() == model);
    largest = std::max(largest, model.size());
  }
  CHECK(buffer.capacity() <= 2 * largest);
  buffer.reset(100);
  CHECK(buffer.capacity() == 0);
}

}  // namespace
}  // namespace mayfly::resp
