#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>

#include "tests/durability/stored.h"

namespace mayfly::test {
namespace {

std::string bytes_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// Never make this folder again: it stands for the data that users have. Its snapshot and its log
// each hold every type and a feed, and the log ends before the feeds took the last events.
TEST_CASE("a data folder of format 1 opens") {
  MemoryFolder::Contents files;
  for (const auto& file : std::filesystem::directory_iterator(FORMAT_1)) {
    files[file.path().filename()] = bytes_of(file);
  }
  Stored server;
  server.kill();
  server.folder = std::make_unique<MemoryFolder>(files);
  server.restart(GENERATE(1U, 3U));
  server.advance(store::Millis(100));
  CHECK(server.describe() == bulk(bytes_of(FORMAT_1 ".txt")));

  const auto values_in = [&](const std::string& feed) {
    return server.send({"EVAL", R"(
      redis.call('SELECT', 2)
      local values = {}
      for i, entry in ipairs(redis.call('XRANGE', ARGV[1], '-', '+')) do
        values[i] = entry[2][#entry[2]]
      end
      return values)",
                        "0", feed});
  };
  CHECK(values_in("snapshot:feed") == bulks({"first", "second", "undelivered"}));
  CHECK(values_in("log:feed") == bulks({"second", "undelivered"}));
}

}  // namespace
}  // namespace mayfly::test
