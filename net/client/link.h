#pragma once

#include <caf/io/broker.hpp>
#include <deque>
#include <functional>

#include "mayfly/client.h"
#include "net/client/dialer.h"

namespace mayfly::client {

/// Answered once there is a session, or with the error that ends the next attempt at one.
using AwaitSession = caf::atom_constant<caf::atom("await")>;

/// An actor that keeps a session with the gateway: it connects, notices a lost server, and connects
/// again. As a broker it runs on CAF's I/O thread, which saves each call two changes of thread.
class Link : public caf::io::broker {
 public:
  Link(caf::actor_config& config, Options options);

  void on_exit() override;
  /// A broker's own leaves the mailbox open, where later requests would wait for ever.
  bool cleanup(caf::error&& reason, caf::execution_unit* host) override {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call)
    return scheduled_actor::cleanup(std::move(reason), host);
  }

 protected:
  /// Gets the packed replies to one request, or why there will be none.
  using Answer = std::function<void(caf::expected<std::string_view>)>;

  /// The handlers that keep the session.
  caf::message_handler keep_session();
  const Options& options() const { return options_; }
  bool connected() const { return state_ == State::ready; }
  /// Why nothing can be sent just now, if so.
  caf::error obstacle() const;

  /// Only while `connected`.
  template <class Request>
  void ask(Request request, std::size_t bytes, Answer answer) {
    waiting_.push_back({std::move(answer), bytes});
    waiting_bytes_ += bytes;
    tell(std::move(request));
  }
  template <class Note>
  void tell(Note note) {
    send(gateway_, std::move(note));
  }
  void heard_from_server() { silent_ticks_ = 0; }
  void lose(caf::error cause);

  virtual int database() const = 0;
  virtual void on_connected() = 0;
  /// Called before the waiting requests fail.
  virtual void on_lost() = 0;
  virtual void on_down(const caf::actor_addr& actor) = 0;

 private:
  enum class State : std::uint8_t { apart, preparing, ready };

  struct Waiting {
    Answer answer;
    std::size_t bytes;
  };

  void dial();
  void greet(caf::actor gateway);
  void prepare();
  void take_replies(std::string_view packed);
  void tick();
  void fail_waiting();
  caf::error unreachable(const std::string& cause) const;
  /// Does nothing if the attempt that it belongs to is over.
  std::function<void(caf::error&)> attempt_failed();

  Options options_;
  std::shared_ptr<caf::io::middleman_actor> dialer_;
  caf::actor gateway_;
  State state_ = State::apart;
  caf::error last_failure_;
  std::uint64_t attempt_ = 0;
  std::chrono::milliseconds back_off_{};
  int silent_ticks_ = 0;
  std::deque<Waiting> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::vector<caf::response_promise> awaiting_session_;
};

}  // namespace mayfly::client
