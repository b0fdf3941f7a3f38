#pragma once

#include <caf/actor_system_config.hpp>
#include <catch2/catch.hpp>
#include <functional>

#include "mayfly/client.h"
#include "tests/support/child_process.h"
#include "tests/support/socket_client.h"
#include "tests/support/waiting.h"

namespace mayfly::test {

inline constexpr auto patience = SocketClient::patience;

/// An actor system that is set up for Mayfly: one CAF node.
struct Node {
  Node();

  caf::actor_system_config config;
  caf::actor_system system;
};

/// A server process with its gateway on, and a node in this process.
class Site {
 public:
  explicit Site(Words flags = {});

  /// On the same ports.
  void start();
  client::Options options() const { return {.port = caf_port}; }
  client::Client connect() { return connect(options()); }
  client::Client connect(const client::Options& chosen);

  /// Over RESP, on a new connection.
  std::string run(const std::string& line) const { return SocketClient(port).run(line); }
  std::int64_t info(const std::string& field) const;
  /// Apart from the one that asks.
  std::int64_t clients() const { return info("connected_clients") - 1; }
  /// The most that the server has ever had.
  std::size_t peak_resident_bytes() const;

  const std::uint16_t port = free_port();
  const std::uint16_t caf_port = free_port();
  std::optional<ServerProcess> server;
  Node node;

 private:
  Words flags_;
};

/// The next message of a type. Others stay in the mailbox.
template <class Message>
Message next(const caf::scoped_actor& self) {
  Message next;
  self->receive([&](Message& message) { next = std::move(message); },
                caf::after(patience) >> [] { FAIL("no message came"); });
  return next;
}

template <class Result>
Result got(caf::expected<Result> outcome) {
  if (!outcome) FAIL(client::text_of(outcome.error()));
  return std::move(*outcome);
}

template <class Result>
bool failed(const caf::expected<Result>& outcome, client::Errc code, std::string_view text = {}) {
  UNSCOPED_INFO((outcome ? "it succeeded" : client::text_of(outcome.error())));
  return !outcome && outcome.error() == code &&
         client::text_of(outcome.error()).find(text) != std::string::npos;
}

/// Waits for the answer to a request that is under way.
template <class Result, class Request>
caf::expected<Result> outcome_of(Request request) {
  std::optional<caf::expected<Result>> outcome;
  request.receive([&](Result& result) { outcome.emplace(std::move(result)); },
                  [&](caf::error& error) { outcome.emplace(std::move(error)); });
  return std::move(*outcome);
}

}  // namespace mayfly::test
