#include "net/client/follower.h"

#include <caf/event_based_actor.hpp>
#include <set>

#include "net/client/link.h"
#include "net/client/store_actor.h"

namespace mayfly::client {
namespace {

using namespace std::chrono_literals;

/// Each read asks for this many, and waits while the subscriber still has more than this.
constexpr std::size_t entries_a_read = 128;
const std::string from_first_pending = "0";
const std::string new_entries = ">";

class Follower final : public caf::event_based_actor {
 public:
  Follower(caf::actor_config& config, const Options& options, Subscription subscription,
           Follow follow, caf::response_promise started)
      : event_based_actor(config),
        reconnects_(options.reconnect),
        subscription_(subscription),
        follow_(std::move(follow)),
        started_(std::move(started)),
        reader_(spawn_store_actor(home_system(), options)),
        acknowledger_(grouped() ? spawn_store_actor(home_system(), options) : caf::actor()) {}

  caf::behavior make_behavior() override {
    monitor(follow_.subscriber);
    set_down_handler([this](const caf::down_msg&) { stop(); });
    if (grouped() == follow_.consumer.empty()) {
      end(make_error(Errc::refused, "ERR a group and a consumer go together"));
    } else {
      await_session(reader_, [this] { grouped() ? create_group() : find_last_entry(); });
    }
    return {
        [this](caf::tick_atom) {
          reading_ = false;
          read();
        },
        [this](Unsubscribe) {
          stopped_ = make_response_promise();
          stop();
        },
    };
  }

  void on_exit() override {
    if (started_.pending()) {
      started_.deliver(make_error(Errc::connection_lost, "the subscriber or the client has ended"));
    }
    if (stopped_.pending()) stopped_.deliver(true);
    for (caf::actor* session : {&reader_, &acknowledger_}) {
      if (*session) send_exit(std::exchange(*session, nullptr), caf::exit_reason::user_shutdown);
    }
    follow_.subscriber = nullptr;
  }

 private:
  bool grouped() const { return !follow_.group.empty(); }

  bool will_pass(const caf::error& error) const {
    if (error != Errc::refused) return reconnects_;
    const std::string text = text_of(error);
    return text.starts_with("LOADING ") || text.starts_with("BUSY ");
  }

  void await_session(const caf::actor& session, std::function<void()> then) {
    request(session, caf::infinite, AwaitSession::value)
        .then([then](bool) { then(); }, [this](caf::error& error) { end(error); });
  }

  template <class OnReply, class OnError>
  void run(const caf::actor& session, Command command, OnReply on_reply, OnError on_error) {
    request(session, caf::infinite, std::move(command)).then(on_reply, on_error);
  }

  void create_group() {
    const auto go_on = [this] {
      await_session(acknowledger_, [this] { start(from_first_pending); });
    };
    run(
        reader_, {{"XGROUP", "CREATE", follow_.feed, follow_.group, "0"}},
        [go_on](const Reply&) { go_on(); },
        [this, go_on](caf::error& error) {
          text_of(error).starts_with("BUSYGROUP") ? go_on() : end(error);
        });
  }

  /// Reading from "$" instead would skip what is added between two reads.
  void find_last_entry() {
    run(
        reader_, {{"XINFO", "STREAM", follow_.feed}},
        [this](const Reply& facts) {
          for (std::size_t i = 0; i + 1 < facts.elements.size(); i += 2) {
            if (facts.elements[i].text == "last-generated-id") start(facts.elements[i + 1].text);
          }
        },
        [this](caf::error& error) { end(error); });
  }

  void start(const std::string& cursor) {
    cursor_ = cursor;
    started_.deliver(subscription_);
    running_ = true;
    read();
  }

  void read() {
    if (reading_ || stopping_ || in_hand_.size() > entries_a_read) return;
    reading_ = true;
    if (std::exchange(recheck_pending_, false)) cursor_ = from_first_pending;
    Command command{{"XREAD"}};
    if (grouped()) command.words = {"XREADGROUP", "GROUP", follow_.group, follow_.consumer};
    // Not for ever, so that `recheck_pending_` is seen.
    command.words.insert(command.words.end(), {"COUNT", std::to_string(entries_a_read), "BLOCK",
                                               "5000", "STREAMS", follow_.feed, cursor_});
    run(
        reader_, std::move(command), [this](Reply& reply) { take(reply); },
        [this](caf::error& error) {
          if (!will_pass(error)) return end(error);
          // The lost reply may have held entries, which are now pending.
          recheck_pending_ = grouped();
          delayed_send(this, 100ms, caf::tick_atom::value);
        });
  }

  /// The reply is null, or maps the feed to a list of [ID, [field, value, ...]].
  void take(Reply& reply) {
    reading_ = false;
    if (stopping_) return;
    std::vector<Reply> entries;
    if (!reply.elements.empty()) entries = std::move(reply.elements.at(1).elements);
    if (cursor_ != new_entries && !entries.empty()) cursor_ = entries.back().elements.at(0).text;
    if (grouped() && entries.empty()) cursor_ = new_entries;
    for (Reply& entry : entries)
      hand_over(entry.elements.at(0).text, entry.elements.at(1).elements);
    read();
  }

  void hand_over(const std::string& id, std::vector<Reply>& fields) {
    if (!in_hand_.insert(id).second) return;
    if (fields.empty()) {
      // It was trimmed from the feed while it was pending.
      anon_send(follow_.subscriber, Missed{subscription_, 1});
      return handled(id);
    }
    FeedEntry entry{subscription_, id};
    for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
      entry.fields.emplace(std::move(fields[i].text), std::move(fields[i + 1].text));
    }
    // A handler that returns a value answers with a message that matches no handler here.
    request(follow_.subscriber, caf::infinite, std::move(entry))
        .then([this, id] { handled(id); },
              [this, id](caf::error& error) {
                error == caf::sec::unexpected_response ? handled(id) : let_go({id});
              });
  }

  void handled(const std::string& id) {
    if (!grouped()) return let_go({id});
    unacknowledged_.push_back(id);
    acknowledge();
  }

  /// One XACK is under way at a time, and the next takes all that were handled meanwhile.
  void acknowledge() {
    if (acknowledging_) return;
    if (unacknowledged_.empty()) {
      if (stopping_) quit();
      return;
    }
    acknowledging_ = true;
    const std::vector<std::string> ids = std::exchange(unacknowledged_, {});
    Command command{{"XACK", follow_.feed, follow_.group}};
    command.words.insert(command.words.end(), ids.begin(), ids.end());
    const auto done = [this, ids](bool failed) {
      recheck_pending_ |= failed;
      acknowledging_ = false;
      let_go(ids);
      acknowledge();
    };
    run(
        acknowledger_, std::move(command), [done](const Reply&) { done(false); },
        [this, done](caf::error& error) {
          done(true);
          if (error != Errc::refused && !reconnects_) end(error);
        });
  }

  void let_go(const std::vector<std::string>& ids) {
    for (const std::string& id : ids) in_hand_.erase(id);
    read();
  }

  /// Ends once what has been handled is acknowledged.
  void stop() {
    stopping_ = true;
    acknowledge();
  }

  void end(const caf::error& cause) {
    if (stopping_) return;
    running_ ? anon_send(follow_.subscriber, Ended{subscription_, cause}) : started_.deliver(cause);
    stop();
  }

  bool reconnects_;
  Subscription subscription_;
  Follow follow_;
  caf::response_promise started_;
  caf::response_promise stopped_;
  caf::actor reader_;
  caf::actor acknowledger_;
  std::string cursor_;
  /// Handed over, and neither acknowledged nor refused yet.
  std::set<std::string> in_hand_;
  std::vector<std::string> unacknowledged_;
  bool running_ = false;
  bool reading_ = false;
  bool acknowledging_ = false;
  bool recheck_pending_ = false;
  bool stopping_ = false;
};

}  // namespace

caf::actor spawn_follower(caf::actor_system& system, Options options, Subscription subscription,
                          Follow follow, caf::response_promise started) {
  return system.spawn<Follower>(options, subscription, std::move(follow), std::move(started));
}

}  // namespace mayfly::client
