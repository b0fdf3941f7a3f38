#pragma once

#include <memory>

#include "actors/core.h"
#include "actors/output_guard.h"
#include "actors/seat.h"

namespace mayfly::actors {

/// Nothing if `maxclients` is reached, which is counted.
std::optional<Seat> take_seat(Core& core);

/// One client's place in the engine, whatever carries its bytes.
///
/// A subclass offers requests and sends `output()`, which holds RESP replies and pushes in order.
/// A client has at most one batch under way, so its requests take effect in order, and one that
/// does not read is not served further. Everything runs on the client's core.
class Client : public std::enable_shared_from_this<Client> {
 public:
  /// Keeps the seat until it closes, and must log in if there is a password. `address` is where it
  /// connects from. Hand it to `Core::adopt`.
  Client(Core& core, Seat seat, std::string_view address);
  /// One of the server's own, which needs no password and has a seat however many are taken.
  explicit Client(Core& core);
  virtual ~Client();

  std::uint64_t id() const { return session_.address.id; }
  bool closed() const { return closed_; }

  /// Asks for a turn.
  void wake();
  /// Closes once the requests already received are answered, or one of them blocks.
  void end_input();
  void close();

  // Called by the core and its actors.

  void take_turn(Round& round);
  /// If it has joined a batch: its bytes since it last did, as a guess at what it adds to this one.
  std::size_t take_traffic() { return in_batch_ ? std::exchange(traffic_, 0) : 0; }
  /// Takes the replies of its part. Those that must wait for pushes or the disk go by `post`.
  void finish(store::Batch& batch, const Round::Part& part, store::Notices* post);
  void deliver(const store::Notice& notice);
  void flush();
  /// Closes it if its time to log in or to stay idle is up, and otherwise looks again then.
  void review_patience();
  /// Applies a change of those limits to all of a core's clients. Any thread may call it.
  static void review_all(Core& core);
  store::ClientFacts describe() const;

 protected:
  /// Takes in what has arrived. Called each turn, even while the client is blocked or paused, but
  /// never while a batch refers to its input. `stalled` says that it is one of those two.
  virtual void receive(bool stalled) = 0;
  /// Admits up to `quota` requests, stopping when `store::admit` says so. Their arguments must
  /// stay put until `release`.
  virtual void offer(store::Batch& batch, std::size_t quota) = 0;
  virtual void release() = 0;
  /// Whether a turn would find anything to receive or offer.
  virtual bool has_input() const = 0;
  /// Sends what it can of `output()`, calling `sent`. Call `flush_soon` when more can go.
  virtual void transmit() = 0;
  /// Returns true to take a push itself, which then stays out of `output()`.
  virtual bool divert(std::string_view /*push*/) { return false; }
  /// Lets go of the transport. `gracefully` if all output was sent and should still arrive.
  virtual void disconnect(bool gracefully) = 0;
  /// Adds the addresses and the size of the unread input.
  virtual void describe_transport(store::ClientFacts& facts) const = 0;
  /// False until a handshake is done, which shares the time limit of logging in.
  virtual bool established() const { return true; }
  /// Whether `timeout` applies.
  virtual bool may_time_out() const { return false; }

  Core& core() const { return core_; }
  store::Session& session() { return session_; }
  store::Counters& counters() const { return counters_; }
  std::string_view output() const { return output_.view(); }
  /// Until it is, keep its input small.
  bool logged_in() const { return logged_in_; }
  void received(std::size_t bytes);
  void sent(std::size_t bytes);
  void flush_soon();
  /// Takes no more input, and closes after sending the error.
  void quit_with(std::string_view error);
  bool input_ended() const { return input_ended_; }
  /// For the log.
  std::string label() const;

 private:
  bool may_offer() const;
  bool backed_up() const;
  bool may_guess();
  void note_login();
  void send_for_self(Round& round);
  void append_replies(store::Batch& batch, const Round::Part& part, resp::Buffer& out);
  void post_replies(store::Batch& batch, const Round::Part& part, store::Notices& post);
  void await_waiter();
  void carry_on();
  void output_grew();
  void shut(bool gracefully);

  Core& core_;
  store::Counters& counters_;
  Seat seat_;
  store::Session session_;
  resp::Buffer output_;
  OutputGuard guard_;
  Alarm timeout_;
  Alarm patience_;
  Alarm next_guess_;
  /// The session's, which only the running batch may look at.
  std::shared_ptr<store::Waiter> waiter_;
  /// What to send next on the client's behalf.
  const store::Command* errand_ = nullptr;
  SteadyTime connected_;
  SteadyTime last_active_;
  SteadyTime last_traffic_;
  SteadyTime logged_out_;
  std::size_t quota_ = 64;
  /// High at first, or a crowd of new clients that all ask for large values would share one batch.
  std::size_t traffic_ = std::size_t{64} << 10;
  /// `last_reply` notices still to come.
  int replies_awaited_ = 0;
  bool logged_in_ = true;
  bool in_batch_ = false;
  bool on_errand_ = false;
  bool listening_ = false;
  bool quitting_ = false;
  bool input_ended_ = false;
  bool closed_ = false;
  bool queued_ = false;
  bool unflushed_ = false;
  resp::Protocol protocol_ = resp::Protocol::resp2;
};

}  // namespace mayfly::actors
