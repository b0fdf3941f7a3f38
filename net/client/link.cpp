#include "net/client/link.h"

#include <caf/io/middleman.hpp>
#include <random>

#include "net/client/encoding.h"
#include "net/client/wire.h"
#include "resp/reader.h"

namespace mayfly::client {
namespace {

using namespace std::chrono_literals;

constexpr int ticks_of_patience = 4;
constexpr std::size_t most_waiting = 65536;
constexpr std::size_t most_waiting_bytes = std::size_t{256} << 20;

/// Between half of it and all, so that a restarted server's clients do not all come at once.
std::chrono::milliseconds jittered(std::chrono::milliseconds delay) {
  std::random_device random;
  return std::chrono::milliseconds(
      std::uniform_int_distribution(delay.count() / 2, delay.count())(random));
}

}  // namespace

Link::Link(caf::actor_config& config, Options options)
    : broker(config),
      options_(std::move(options)),
      last_failure_(unreachable("still connecting")) {}

caf::message_handler Link::keep_session() {
  set_down_handler([this](const caf::down_msg& down) {
    down.source == gateway_ ? lose(unreachable("the connection closed")) : on_down(down.source);
  });
  set_error_handler([this](caf::error& error) {
    if (state_ != State::apart && current_sender() == gateway_) lose(unreachable(text_of(error)));
  });
  dialer_ = dialer_for(system(), options_);
  dial();
  tick();
  // Until the gateway has answered Hello, what it sends belongs to an earlier session.
  return {
      [this](const wire::Replies& replies) {
        if (state_ != State::apart) take_replies(replies.packed);
      },
      [this](const wire::Closed& closed) {
        if (state_ != State::apart) lose(unreachable(closed.cause));
      },
      [this](wire::Ping) { heard_from_server(); },
      [this](caf::connect_atom) { dial(); },
      [this](caf::tick_atom) { tick(); },
      [this](AwaitSession) {
        caf::response_promise promise = make_response_promise();
        if (connected()) return promise.deliver(true);
        if (attempt_ > 0 && !options_.reconnect) return promise.deliver(last_failure_);
        awaiting_session_.push_back(std::move(promise));
      },
  };
}

caf::error Link::unreachable(const std::string& cause) const {
  const std::string server = options_.host + " port " + std::to_string(options_.port);
  return make_error(Errc::unreachable,
                    (state_ == State::apart ? "cannot reach " : "lost the connection to ") +
                        server + ": " + cause);
}

caf::error Link::obstacle() const {
  if (!connected()) return make_error(Errc::unreachable, text_of(last_failure_));
  if (waiting_.size() >= most_waiting || waiting_bytes_ > most_waiting_bytes) {
    return make_error(Errc::overloaded, "65,536 calls or 256 MB of them await their replies");
  }
  return {};
}

std::function<void(caf::error&)> Link::attempt_failed() {
  return [this, attempt = attempt_](caf::error& error) {
    if (attempt != attempt_) return;
    if (error.category() == error_category) return lose(std::move(error));
    if (error == caf::sec::disconnect_during_handshake) {
      return lose(unreachable(options_.tls
                                  ? "it closed the connection; does it want a client certificate?"
                                  : "it closed the connection; does it want TLS?"));
    }
    lose(unreachable(error == caf::sec::cannot_connect_to_node ? "no connection could be made"
                     : error == caf::sec::request_timeout      ? "no CAF gateway answers there"
                                                               : system().render(error)));
  };
}

void Link::dial() {
  request(*dialer_, options_.patience, caf::connect_atom::value, options_.host, options_.port)
      .then([this](const caf::node_id&, caf::strong_actor_ptr& published,
                   const std::set<std::string>&) { greet(caf::actor_cast<caf::actor>(published)); },
            attempt_failed());
}

void Link::greet(caf::actor gateway) {
  if (!gateway) return lose(make_error(Errc::incompatible, "no actor is published there"));
  gateway_ = std::move(gateway);
  monitor(gateway_);
  request(gateway_, options_.patience, wire::Hello{wire::version})
      .then(
          [this, attempt = attempt_](wire::Hello) {
            if (attempt == attempt_) prepare();
          },
          attempt_failed());
}

/// Sends the commands that each new session starts with.
void Link::prepare() {
  Batch<Command> setup{{Command{{"CLIENT", "SETINFO", "LIB-NAME", "mayfly-caf"}},
                        Command{{"CLIENT", "SETNAME", options_.name}},
                        Command{{"SELECT", std::to_string(database())}}}};
  if (!options_.password.empty()) {
    setup.calls.insert(setup.calls.begin(), Command{{"AUTH", "default", options_.password}});
  }
  resp::Buffer packed;
  resp::Writer out(packed, resp::Protocol::resp3);
  pack(out, setup);

  state_ = State::preparing;
  heard_from_server();
  ask(wire::Commands{std::string(packed.view())}, 0,
      [this, read = reader_for(setup)](caf::expected<std::string_view> replies) {
        if (!replies) return;
        auto outcomes = read(*replies);
        for (auto& outcome : *outcomes) {
          if (!outcome) return lose(std::move(outcome.error()));
        }
        state_ = State::ready;
        back_off_ = {};
        on_connected();
        for (auto& promise : std::exchange(awaiting_session_, {})) promise.deliver(true);
      });
}

void Link::take_replies(std::string_view packed) {
  heard_from_server();
  if (waiting_.empty()) return lose(unreachable("it answered a request that was not made"));
  const Waiting first = std::move(waiting_.front());
  waiting_.pop_front();
  waiting_bytes_ -= first.bytes;
  try {
    first.answer(packed);
  } catch (const resp::ProtocolError& fault) {
    first.answer(make_error(Errc::incompatible, fault.what()));
  }
}

void Link::tick() {
  delayed_send(this, options_.patience / ticks_of_patience, caf::tick_atom::value);
  if (state_ == State::apart) return;
  if (silent_ticks_ == ticks_of_patience) return lose(unreachable("it has stopped answering"));
  if (silent_ticks_++ > 0) tell(wire::Ping{});
}

void Link::lose(caf::error cause) {
  if (gateway_) demonitor(std::exchange(gateway_, nullptr));
  const bool was_connected = std::exchange(state_, State::apart) == State::ready;
  ++attempt_;
  last_failure_ = std::move(cause);
  if (was_connected) on_lost();
  fail_waiting();
  if (!options_.reconnect) return;
  back_off_ = std::clamp<std::chrono::milliseconds>(back_off_ * 2, 50ms, 2s);
  delayed_send(this, jittered(back_off_), caf::connect_atom::value);
}

void Link::on_exit() {
  last_failure_ = unreachable("the client was destroyed");
  fail_waiting();
  gateway_ = nullptr;
  dialer_.reset();
}

void Link::fail_waiting() {
  waiting_bytes_ = 0;
  for (const Waiting& request : std::exchange(waiting_, {})) {
    request.answer(make_error(Errc::connection_lost, text_of(last_failure_)));
  }
  for (auto& promise : std::exchange(awaiting_session_, {})) promise.deliver(last_failure_);
}

}  // namespace mayfly::client
