#include "subscriber.h"

#include <algorithm>
#include <vector>

#include "resp/words.h"

namespace mayfly::bench {
namespace {

constexpr std::string_view pong = "*2\r\n$4\r\npong\r\n$0\r\n\r\n";

}  // namespace

Subscriber::Subscriber(const Address& address, std::string command) : connection_(address) {
  std::vector<std::string_view> words;
  if (!resp::split_words(command, words) || words.size() < 2) {
    throw std::invalid_argument("a subscription is a command and at least one name");
  }
  connection_.send_command(words);
  for (std::size_t confirmed = 1; confirmed < words.size(); ++confirmed) connection_.read();
}

void Subscriber::hear() {
  connection_.receive();
  resp::Buffer& input = connection_.input();
  input.consume(input.size() - std::min(input.size(), pong.size()));
}

void Subscriber::ask_for_end() { connection_.send("PING\r\n"); }

void Subscriber::hear_to_end() {
  const auto give_up = std::chrono::steady_clock::now() + patience;
  while (connection_.input().view() != pong) {
    if (std::chrono::steady_clock::now() > give_up) {
      throw std::runtime_error("the server stopped answering a subscriber");
    }
    hear();
  }
}

}  // namespace mayfly::bench
