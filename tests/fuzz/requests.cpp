// The first byte decides where the rest is cut into pieces.

#include <algorithm>

#include "resp/request_parser.h"
#include "resp/writer.h"
#include "tests/fuzz/target.h"

namespace mayfly::fuzz {
namespace {

constexpr std::size_t longest_argument = 300;

/// The requests as arrays, and then the refusal if there is one.
std::string parsed(std::string_view input, const std::function<std::size_t()>& piece_size) {
  resp::RequestParser parser;
  resp::Buffer requests;
  std::vector<char> unread;
  try {
    while (!input.empty()) {
      const std::string_view piece = input.substr(0, piece_size());
      input.remove_prefix(piece.size());
      unread.insert(unread.end(), piece.begin(), piece.end());
      // The bytes move each time, and none lies past their end.
      unread = std::vector<char>(unread);
      std::span<char> rest = unread;
      std::vector<std::string_view> args;
      while (const std::size_t size = parser.parse(rest, longest_argument, args)) {
        require(size <= rest.size(), "a request ends within the input");
        if (!args.empty()) resp::Writer(requests, resp::Protocol::resp2).bulks(args);
        args.clear();
        rest = rest.subspan(size);
      }
      require(args.empty(), "an incomplete request gives no arguments");
      unread.erase(unread.begin(), unread.end() - std::ssize(rest));
    }
  } catch (const resp::ProtocolError& error) {
    requests.append(error.what());
  }
  return std::string(requests.view());
}

void check(std::string_view input) {
  if (input.empty()) return;
  std::size_t state = static_cast<unsigned char>(input[0]);
  const std::size_t longest_piece = 1 + state % 32;
  input.remove_prefix(1);
  require_same(parsed(input, [] { return SIZE_MAX; }),
               parsed(input, [&] { return 1 + (state = state * 5 + 3) / 4 % longest_piece; }),
               "requests read the same in pieces as whole");
}

Inputs seeds() {
  return {"0*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$12\r\nhello\r\nthere\r\n*1\r\n$4\r\nPING\r\n",
          " *0\r\n*-1\r\n*1\r\n$0\r\n\r\n*1\r\n$300\r\n" + std::string(300, 'x') + "\r\n",
          "!\xEF\xBB\xBFSET \"a\\x41\\n\" 'b\\'c' d\"e\"\r\n\nGET k\n",
          "#GET / HTTP/1.1\r\nHost: here\r\n\r\n"};
}

}  // namespace

const Target requests_target{"requests", check, seeds};

}  // namespace mayfly::fuzz
