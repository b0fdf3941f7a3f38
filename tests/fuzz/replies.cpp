#include "resp/reader.h"
#include "tests/fuzz/target.h"

namespace mayfly::fuzz {
namespace {

/// Takes one reply, and returns whether there was one.
bool check_first(std::string_view& input) {
  const std::string_view before = input;
  std::string_view skipped = input;
  const auto reply = resp::read_reply(input);
  const auto bytes = resp::skip_reply(skipped);
  require(reply.has_value() == bytes.has_value() && skipped.size() == input.size(),
          "reading and skipping take the same bytes");
  if (!reply) {
    require(input.size() == before.size(), "an incomplete reply is left in place");
    return false;
  }
  std::string_view alone = *bytes;
  require(resp::read_reply(alone) == reply, "a reply does not depend on what follows it");
  for (const std::size_t size : {bytes->size() - 1, bytes->size() / 2, std::size_t{1}}) {
    std::string_view part = bytes->substr(0, size);
    require(!resp::read_reply(part) && !resp::skip_reply(part), "part of a reply is incomplete");
  }
  return true;
}

void check(std::string_view input) {
  try {
    while (check_first(input)) {
    }
  } catch (const resp::ProtocolError&) {
    // Any other exception is a finding.
  }
}

Inputs seeds() {
  return {"+OK\r\n-ERR no\r\n:-12\r\n$5\r\na\r\nbc\r\n$-1\r\n*-1\r\n*2\r\n*0\r\n*1\r\n:1\r\n",
          "%1\r\n~2\r\n_\r\n#t\r\n>3\r\n,1.5\r\n(123\r\n=5\r\ntxt:a\r\n"};
}

}  // namespace

const Target replies_target{"replies", check, seeds};

}  // namespace mayfly::fuzz
