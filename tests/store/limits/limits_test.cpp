#include <catch2/catch.hpp>

#include "resp/reader.h"
#include "tests/support/rig.h"

namespace mayfly::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

constexpr std::uint64_t mebibyte = 1 << 20;

/// In a request, # stands for the amount and ~ for so many letters.
std::string try_amount(Rig& rig, Words request, std::uint64_t amount) {
  for (std::string& word : request) {
    if (word == "#") word = std::to_string(amount);
    if (word == "~") word = std::string(amount, 'a');
  }
  return rig.send(request);
}

Words script(const std::string& body) {
  return {"EVAL",
          "local n = tonumber(ARGV[1]) "
          "local function nest(n) local t = 1 for _ = 1, n do t = {t} end return t end " +
              body,
          "0", "#"};
}

TEST_CASE("each limit is accepted, and one more is refused with its cause") {
  const auto [request, limit, cause] = GENERATE(table<Words, std::uint64_t, std::string>({
      {{"SELECT", "#"}, 15, "out of range"},
      {{"SWAPDB", "0", "#"}, 15, "out of range"},
      {{"COPY", "s", "t", "DB", "#"}, 15, "out of range"},
      {{"CLIENT", "SETNAME", "~"}, 4096, "4096 bytes"},
      {{"CLIENT", "SETINFO", "LIB-VER", "~"}, 4096, "4096 bytes"},
      {{"HELLO", "2", "SETNAME", "~"}, 4096, "4096 bytes"},
      {{"SETRANGE", "s", "#", "x"}, mebibyte - 1, "proto-max-bulk-len"},
      {{"APPEND", "s", "~"}, mebibyte - 1, "proto-max-bulk-len"},
      {{"PEXPIREAT", "s", "#"}, INT64_MAX, "out of range"},
      {{"EXPIREAT", "s", "#"}, INT64_MAX / 1000, "expire time"},
      {{"SET", "s", "v", "PXAT", "#"}, INT64_MAX, "out of range"},
      {{"HPEXPIREAT", "h", "#", "FIELDS", "1", "f"}, INT64_MAX, "out of range"},
      {{"FEED.CREATE", "feed", "MATCH", "~"}, 1024, "1024 bytes"},
      {{"CONFIG", "SET", "proto-max-bulk-len", "#"}, 512 * mebibyte, "between"},
      {{"CONFIG", "SET", "maxmemory-samples", "#"}, 64, "between"},
      {script("return nest(n)"), 200, "nested too deeply"},
      {script("return #cjson.encode(nest(n))"), 1000, "excessive nesting"},
      {script("return #cjson.decode(('['):rep(n) .. (']'):rep(n))"), 1000, "too many nested"},
      {script("return assert(cmsgpack.pack(nest(n)):byte(-1) == 1, 'cut off')"), 16, "cut off"},
      {script("return ('a'):rep(n):find(('a?'):rep(n))"), 1000, "pattern too complex"},
      {script("return (''):find(('()'):rep(n))"), 32, "too many captures"},
  }));
  CAPTURE(request);
  Rig rig;
  rig.run("CONFIG SET proto-max-bulk-len 1mb");
  rig.run("SET s v");
  rig.run("HSET h f v");
  CHECK_THAT(try_amount(rig, request, limit + 1), StartsWith("-ERR") && Contains(cause));
  CHECK_THAT(try_amount(rig, request, limit), !StartsWith("-"));
}

TEST_CASE("a transaction is refused at the step that would pass client-query-buffer-limit") {
  Rig rig;
  rig.run("CONFIG SET client-query-buffer-limit 1mb");
  rig.run("MULTI");
  CHECK(try_amount(rig, {"SET", "k", "~"}, mebibyte - 1000) == "+QUEUED\r\n");
  CHECK_THAT(try_amount(rig, {"SET", "k", "~"}, 1000), Contains("client-query-buffer-limit"));
  CHECK_THAT(rig.run("EXEC"), StartsWith("-EXECABORT"));
}

TEST_CASE("the latest deadline stands for a later one, and is kept exactly") {
  Rig rig;
  const std::string latest = std::to_string(INT64_MAX - 1);
  rig.run("SET s v PXAT " + std::to_string(INT64_MAX));
  rig.run("HSETEX h PXAT " + latest + " FIELDS 1 f v");
  rig.advance(std::chrono::years(100));
  rig.reap();
  CHECK(rig.run("PEXPIRETIME s") == integer(INT64_MAX - 1));
  CHECK(rig.run("HPEXPIRETIME h FIELDS 1 f") == "*1\r\n" + integer(INT64_MAX - 1));
}

TEST_CASE("the deepest reply of a script can be read, even from a transaction") {
  Rig rig;
  rig.run("MULTI");
  try_amount(rig, script("return nest(n)"), 200);
  const std::string bytes = rig.run("EXEC");
  std::string_view rest = bytes;
  CHECK(resp::read_reply(rest).value().elements.at(0).type == resp::Type::array);
}

}  // namespace
}  // namespace mayfly::test
