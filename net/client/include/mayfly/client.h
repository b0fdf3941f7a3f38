#pragma once

#include <caf/actor_system.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/scoped_actor.hpp>
#include <caf/typed_actor.hpp>
#include <optional>

#include "mayfly/calls.h"
#include "mayfly/error.h"
#include "mayfly/subscriptions.h"

namespace mayfly::client {

template <class... Calls>
using Answering =
    caf::typed_actor<typename caf::replies_to<Calls>::template with<typename Calls::Result>...>;

/// The server, as an actor in this process.
using Store =
    Answering<Get, Set, Delete, Expire, TimeToLive, Increment, Command, Batch<Get>, Batch<Set>,
              Batch<Delete>, Batch<Expire>, Batch<TimeToLive>, Batch<Increment>, Batch<Command>,
              Transaction, Watch, Listen, Follow, Unsubscribe>;

/// Paths of PEM files, which are read again for each connection.
struct Tls {
  /// Who must have signed the server's certificate. If empty, the system's authorities.
  std::string ca_file = {};
  /// The client's own, which a server wants unless it has `tls-auth-clients no`.
  std::string cert_file = {};
  std::string key_file = {};
  /// The name or address that the server's certificate must be for, if that is not `host`.
  std::string server_name = {};

  auto operator<=>(const Tls&) const = default;  // NOLINT(modernize-use-nullptr): a false report
};

struct Options {
  std::string host = "127.0.0.1";
  /// The server's `--caf-port`.
  std::uint16_t port = 6380;
  int database = 0;
  /// Shown by CLIENT LIST.
  std::string name = {};
  /// A server that stays silent for this long counts as lost. A blocking command does not.
  std::chrono::milliseconds patience = std::chrono::seconds(10);
  /// If false, a lost connection is final: calls fail from then on, and subscriptions get Ended.
  bool reconnect = true;
  /// The server's `requirepass`, if it has one. It is given again on each new connection.
  std::string password = {};
  /// Without it, the connection is in plain text. With it, the server is always verified.
  std::optional<Tls> tls = {};
};

/// Call before the actor system is made. Loads CAF's I/O module and Mayfly's types.
void configure(caf::actor_system_config& config);

/// One session with a server, which connects again by itself when it is lost.
/// Destroying it ends the session and its subscriptions, and must come before the system's end.
class Client {
 public:
  /// Blocks until the first attempt has succeeded or failed.
  static caf::expected<Client> connect(caf::actor_system& system, Options options = {});

  Client(Client&& other) noexcept = default;
  Client& operator=(Client&& other) noexcept {
    store_.swap(other.store_);
    return *this;
  }
  ~Client();

  /// For actors: `self->request(store, timeout, Get{"key"}).then(...)`.
  const Store& store() const { return store_; }

  /// For plain code on any thread. Blocks until the answer comes or the server is lost.
  template <class Call>
  caf::expected<typename Call::Result> ask(Call call) const {
    std::optional<caf::expected<typename Call::Result>> outcome;
    const caf::scoped_actor self(store_->home_system(), true);
    self->request(store_, caf::infinite, std::move(call))
        .receive([&](typename Call::Result& result) { outcome.emplace(std::move(result)); },
                 [&](caf::error& error) { outcome.emplace(std::move(error)); });
    return std::move(*outcome);
  }

 private:
  explicit Client(Store store) : store_(std::move(store)) {}

  Store store_;
};

}  // namespace mayfly::client

// These stay inside the process: the client packs them for the server.
template <class Call>
struct caf::allowed_unsafe_message_type<mayfly::client::Batch<Call>> : std::true_type {};
template <class Result>
struct caf::allowed_unsafe_message_type<mayfly::client::Results<Result>> : std::true_type {};
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Value)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Lifetime)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Reply)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Get)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Set)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Delete)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Expire)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::TimeToLive)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Increment)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Command)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Transaction)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Subscription)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Watch)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Event)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Listen)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Message)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Follow)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::FeedEntry)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Missed)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Ended)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::client::Unsubscribe)
