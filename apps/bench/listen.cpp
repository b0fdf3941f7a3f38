#include "listen.h"

#include <poll.h>

#include "tally.h"

namespace mayfly::bench {
namespace {

/// Takes one ["message", channel, key] from `input` and gives its key.
std::optional<std::string_view> read_notification(std::string_view& input) {
  std::string_view rest = input;
  std::optional<resp::Token> token;
  for (int part = 0; part < 4; ++part) {
    token = resp::read_token(rest);
    if (!token) return std::nullopt;
    if (part == 1 && token->text != "message") throw std::runtime_error("expected a message");
  }
  input = rest;
  return token->text;
}

void ask_for_entries(Connection& connection, std::string_view feed) {
  const std::string_view words[] = {"XREADGROUP", "GROUP", "bench",   "reader", "COUNT", "256",
                                    "BLOCK",      "0",     "STREAMS", feed,     ">"};
  connection.send_command(words);
}

/// The keys of the entries that XREADGROUP gave from a feed.
std::vector<std::string_view> keys_in(const resp::Reply& reply) {
  if (reply.type == resp::Type::error) throw std::runtime_error(reply.text);
  std::vector<std::string_view> keys;
  for (const resp::Reply& entry : reply.elements.at(0).elements.at(1).elements) {
    keys.emplace_back(entry.elements.at(1).elements.at(3).text);
  }
  return keys;
}

}  // namespace

Figures listen(const Address& address, const Schedule& schedule, double bytes_per_second,
               double timeout_seconds, const std::string& feed) {
  constexpr std::size_t largest_read = 64 * 1024;
  Tally tally(schedule);
  Connection connection(address);
  if (feed.empty()) {
    connection.call({"SUBSCRIBE", "__keyevent@0__:expired"});
  } else {
    ask_for_entries(connection, feed);
  }
  schedule.require_ahead();

  const double end = static_cast<double>(schedule.window_ms) + timeout_seconds * 1000;
  double next_read = schedule.now();
  bool disconnected = false;
  try {
    while (!tally.complete() && schedule.now() < end) {
      if (schedule.now() < next_read) continue;
      const auto bytes = static_cast<double>(connection.receive(largest_read));
      // It sleeps rather than spins, since a load may share its core.
      pollfd readable{.fd = connection.descriptor(), .events = POLLIN};
      if (bytes == 0) poll(&readable, 1, 1);
      const double now = schedule.now();
      // Time spent waiting for the server earns no more than one read of credit.
      const double ms_per_byte = 1000 / bytes_per_second;
      next_read = std::max(next_read, now - largest_read * ms_per_byte) + bytes * ms_per_byte;
      std::string_view rest = connection.input().view();
      if (feed.empty()) {
        while (const auto key = read_notification(rest)) tally.add(*key, now);
      } else if (const auto reply = resp::read_reply(rest)) {
        for (const std::string_view key : keys_in(*reply)) tally.add(key, now);
        ask_for_entries(connection, feed);
      }
      connection.input().consume(connection.input().size() - rest.size());
    }
  } catch (const Disconnected&) {
    disconnected = true;
  }
  Figures figures = tally.figures(schedule.now());
  figures["disconnected"] = disconnected ? 1 : 0;
  return figures;
}

}  // namespace mayfly::bench
