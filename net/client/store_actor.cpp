#include "net/client/store_actor.h"

#include <caf/io/middleman.hpp>
#include <caf/send.hpp>

#include "net/client/deliveries.h"
#include "net/client/encoding.h"
#include "net/client/follower.h"
#include "net/client/link.h"
#include "net/client/session_memory.h"
#include "resp/reader.h"

namespace mayfly::client {
namespace {

/// How many deliveries may be on their way to a subscriber, or in its mailbox.
constexpr std::uint32_t window = wire::most_credit / 2;

template <class Result>
void settle(caf::response_promise& promise, caf::expected<Result> result) {
  result ? promise.deliver(std::move(*result)) : promise.deliver(std::move(result.error()));
}

class StoreActor final : public Link {
 public:
  StoreActor(caf::actor_config& config, Options options)
      : Link(config, std::move(options)), memory_(this->options().database) {}

  caf::behavior make_behavior() override {
    return callers<Get, Set, Delete, Expire, TimeToLive, Increment, Command>()
        .or_else(
            caller<Transaction>(),  //
            [this](Watch& call) { watch(call); },
            [this](Listen& call) {
              subscribe(call.subscriber, wire::WatchChannels{++last_id_, call.pattern});
            },
            [this](Follow& call) { follow(call); }, [this](Unsubscribe call) { unsubscribe(call); },
            [this](const wire::Delivery& delivery) { hand_over(delivery); })
        .or_else(keep_session());
  }

  void on_exit() override {
    for (const auto& [id, follower] : followers_) {
      send_exit(follower, caf::exit_reason::user_shutdown);
    }
    followers_.clear();
    live_.clear();
    Link::on_exit();
  }

 private:
  using Request = std::variant<wire::WatchKeys, wire::WatchChannels>;

  struct Live {
    caf::actor subscriber;
    Request request;
    /// Deliveries that the subscriber has yet to get through.
    std::uint32_t unhandled = 0;
  };

  template <class... Calls>
  caf::message_handler callers() {
    return {caller<Calls>()..., caller<Batch<Calls>>()...};
  }

  template <class Call>
  std::function<void(const Call&)> caller() {
    return [this](const Call& call) {
      caf::response_promise promise = make_response_promise();
      if (memory_.interrupted()) return settle(promise, memory_.answer(call));
      if (caf::error refusal = obstacle()) return promise.deliver(std::move(refusal));
      auto number = memory_.admit(call);
      if (!number) return promise.deliver(std::move(number.error()));

      resp::Writer out(packed_, resp::Protocol::resp3);
      pack(out, call);
      send_packed([this, number = *number, promise, read = reader_for(call)](auto replies) mutable {
        memory_.confirm(number, replies ? *replies : "");
        settle(promise, replies ? read(*replies) : replies.error());
      });
    };
  }

  void send_packed(Answer answer) {
    constexpr std::size_t kept_bytes = std::size_t{64} << 10;
    constexpr std::size_t longest_call = std::size_t{2} << 30;
    if (packed_.size() > longest_call) {
      answer(make_error(Errc::refused, "ERR a call may not pass 2 GB"));
    } else {
      ask(wire::Commands{std::string(packed_.view())}, packed_.size(), std::move(answer));
    }
    packed_.reset(kept_bytes);
  }

  caf::actor or_sender(caf::actor subscriber) {
    return subscriber ? subscriber : caf::actor_cast<caf::actor>(current_sender());
  }

  void watch(Watch& call) {
    wire::WatchKeys request{++last_id_, call.pattern, {}, call.all_databases ? -1 : database()};
    for (const std::string& name : call.events) request.events += name + ' ';
    subscribe(call.subscriber, std::move(request));
  }

  void subscribe(const caf::actor& named, Request request) {
    const caf::actor subscriber = or_sender(named);
    caf::response_promise promise = make_response_promise();
    if (!subscriber) return;
    if (caf::error refusal = obstacle()) return promise.deliver(std::move(refusal));
    if (!is_subscriber(subscriber)) monitor(subscriber);
    live_[last_id_] = {subscriber, std::move(request)};
    open(last_id_, [this, promise, id = last_id_](caf::error refusal) mutable {
      if (!refusal) return promise.deliver(Subscription{id});
      forget(id);
      promise.deliver(std::move(refusal));
    });
  }

  void open(std::uint64_t id, std::function<void(caf::error)> done) {
    const Live& live = live_.at(id);
    const Answer answer = [done = std::move(done)](caf::expected<std::string_view> replies) {
      const auto reply = replies ? unpack_one<Reply>(*replies) : replies.error();
      done(reply ? caf::error() : reply.error());
    };
    std::visit([&](const auto& request) { ask(request, 0, answer); }, live.request);
    tell(wire::Credit{id, window - std::min(window, live.unhandled)});
  }

  /// The last message goes as a request, whose answer shows that the subscriber has got that far.
  void hand_over(const wire::Delivery& delivery) {
    const auto found = live_.find(delivery.id);
    if (!connected() || found == live_.end()) return;
    heard_from_server();
    std::vector<caf::message> messages;
    try {
      messages = unpack_delivery(delivery);
    } catch (const resp::ProtocolError& fault) {
      return lose(make_error(Errc::incompatible, fault.what()));
    }
    if (messages.empty()) return;

    Live& live = found->second;
    const caf::message last = std::move(messages.back());
    messages.pop_back();
    for (caf::message& message : messages) anon_send(live.subscriber, std::move(message));
    ++live.unhandled;
    const auto renew = [this, id = delivery.id] {
      const auto still = live_.find(id);
      if (still == live_.end()) return;
      --still->second.unhandled;
      if (connected()) tell(wire::Credit{id, 1});
    };
    request(live.subscriber, caf::infinite, last).then(renew, [renew](caf::error&) { renew(); });
  }

  void follow(Follow& call) {
    call.subscriber = or_sender(call.subscriber);
    caf::response_promise promise = make_response_promise();
    if (!call.subscriber) return;
    Options own = options();
    own.database = database();
    const Subscription subscription{++last_id_};
    monitor(followers_[subscription.id] = spawn_follower(system(), std::move(own), subscription,
                                                         std::move(call), std::move(promise)));
  }

  void unsubscribe(Unsubscribe call) {
    const std::uint64_t id = call.subscription.id;
    if (auto follower = followers_.extract(id)) {
      delegate(follower.mapped(), call);
      return;
    }
    const bool running = live_.contains(id);
    if (running) close_live(id);
    make_response_promise().deliver(running);
  }

  void close_live(std::uint64_t id) {
    forget(id);
    if (connected()) ask(wire::Unwatch{id}, 0, [](const auto&) {});
  }

  void end_live(std::uint64_t id, caf::error cause) {
    anon_send(live_.at(id).subscriber, Ended{{id}, std::move(cause)});
    forget(id);
  }

  void forget(std::uint64_t id) {
    const auto live = live_.extract(id);
    if (live && !is_subscriber(live.mapped().subscriber)) demonitor(live.mapped().subscriber);
  }

  bool is_subscriber(const caf::actor& actor) const {
    return std::ranges::any_of(live_,
                               [&](const auto& entry) { return entry.second.subscriber == actor; });
  }

  int database() const override { return memory_.database(); }

  void on_lost() override {
    memory_.lose();
    if (options().reconnect) return;
    while (!live_.empty()) end_live(live_.begin()->first, obstacle());
  }

  void on_connected() override {
    for (const auto& entry : live_) {
      open(entry.first, [this, id = entry.first](caf::error refusal) {
        const auto live = live_.find(id);
        if (live == live_.end() || refusal == Errc::connection_lost) return;
        if (!refusal) return anon_send(live->second.subscriber, Missed{{id}, std::nullopt});
        end_live(id, std::move(refusal));
      });
    }
  }

  void on_down(const caf::actor_addr& actor) override {
    std::erase_if(followers_, [&](const auto& entry) { return entry.second == actor; });
    for (auto next = live_.begin(); next != live_.end();) {
      const auto live = next++;
      if (live->second.subscriber == actor) close_live(live->first);
    }
  }

  SessionMemory memory_;
  resp::Buffer packed_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, Live> live_;
  std::map<std::uint64_t, caf::actor> followers_;
};

}  // namespace

caf::actor spawn_store_actor(caf::actor_system& system, Options options) {
  caf::actor_config config(&system.middleman().backend());
  return system.spawn_class<StoreActor, caf::no_spawn_options>(config, std::move(options));
}

}  // namespace mayfly::client
