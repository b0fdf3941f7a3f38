#include "net/gateway/remote_session.h"

#include <absl/strings/str_split.h>
#include <spdlog/spdlog.h>

#include "store/arguments.h"
#include "store/commands/pubsub.h"
#include "store/run/admission.h"
#include "store/run/login.h"
#include "store/store.h"

namespace mayfly::net {
namespace {

constexpr std::size_t most_subscriptions = 1024;
constexpr std::size_t longest_subscription = std::size_t{64} << 10;
constexpr std::size_t most_queued_before_login = std::size_t{128} << 10;
/// CAF counts a message's bytes in 32 bits.
constexpr std::size_t longest_message = std::size_t{2} << 30;

std::size_t bound_of(const store::OutputLimit& limit) {
  const std::size_t hard = limit.hard;
  return hard == 0 ? longest_message : std::min(hard, longest_message);
}

/// These answer other than once, or would end subscriptions behind the client's back.
bool needs_resp(std::string_view name) {
  using store::is_word;
  return is_word(name, "subscribe") || is_word(name, "psubscribe") ||
         is_word(name, "unsubscribe") || is_word(name, "punsubscribe") || is_word(name, "reset") ||
         is_word(name, "monitor");
}

}  // namespace

std::size_t RemoteSession::Job::footprint() const {
  std::size_t bytes = sizeof(Job) + packed.size();
  for (const std::string& arg : args) bytes += sizeof(std::string) + arg.size();
  return bytes;
}

RemoteSession::RemoteSession(actors::Core& core, actors::Seat seat, caf::strong_actor_ptr gateway,
                             caf::strong_actor_ptr remote, std::shared_ptr<Peer> peer)
    : Client(core, std::move(seat), peer->remote_address),
      gateway_(std::move(gateway)),
      remote_(std::move(remote)),
      peer_(std::move(peer)),
      // The backlog keeps to its limit by dropping, so nobody is disconnected.
      pace_(core, [](std::string_view) {}) {
  session().protocol = resp::Protocol::resp3;
  if (logged_in()) peer_->trusted = true;
  spdlog::debug("Accepted {} over CAF", label());
}

void RemoteSession::handle(wire::Commands& commands, caf::response_promise promise) {
  received(commands.packed.size());
  queue({.promise = std::move(promise), .packed = std::move(commands.packed)});
}

void RemoteSession::handle(wire::WatchKeys& watch, caf::response_promise promise) {
  if (watch.pattern.size() + watch.events.size() > longest_subscription) {
    return refuse(std::move(promise), "ERR the pattern and event names pass 64 KB");
  }
  std::vector<std::string> args{std::to_string(watch.id), std::move(watch.pattern),
                                watch.database < 0 ? "*" : std::to_string(watch.database)};
  for (const auto name : absl::StrSplit(watch.events, ' ', absl::SkipEmpty())) {
    args.emplace_back(name);
  }
  subscribe(watch.id, std::nullopt,
            {.promise = std::move(promise), .args = std::move(args), .internal = &store::add_tap});
}

void RemoteSession::handle(wire::WatchChannels& watch, caf::response_promise promise) {
  if (watch.pattern.size() > longest_subscription) {
    return refuse(std::move(promise), "ERR the pattern passes 64 KB");
  }
  subscribe(watch.id, watch.pattern,
            {.promise = std::move(promise),
             .args = {watch.pattern},
             .internal = store::command_named("psubscribe")});
}

void RemoteSession::subscribe(std::uint64_t id, std::optional<std::string> channel_pattern,
                              Job job) {
  if (backlog_.subscriptions() == most_subscriptions) {
    return refuse(std::move(job.promise),
                  fmt::format("ERR a client may have {} subscriptions", most_subscriptions));
  }
  if (!backlog_.open(id, std::move(channel_pattern))) {
    return refuse(std::move(job.promise), "ERR that subscription ID is in use");
  }
  job.opens = id;
  queue(std::move(job));
}

void RemoteSession::handle(wire::Unwatch& unwatch, caf::response_promise promise) {
  const auto pattern = backlog_.close(unwatch.id);
  const bool last_listener = pattern && !backlog_.listens_to(*pattern);
  queue({.promise = std::move(promise),
         .args = {last_listener ? *pattern : std::to_string(unwatch.id)},
         .internal = last_listener ? store::command_named("punsubscribe") : &store::remove_tap});
}

void RemoteSession::grant(wire::Credit credit) {
  backlog_.grant(credit.id, credit.deliveries);
  flush_soon();
}

void RemoteSession::refuse(caf::response_promise promise, std::string error) {
  queue({.promise = std::move(promise), .args = {std::move(error)}});
}

void RemoteSession::queue(Job job) {
  // The server is draining, and Closed will follow.
  if (input_ended()) return;
  queued_bytes_ += job.footprint();
  if (const std::size_t limit = core().store().settings.input_limit; queued_bytes_ > limit) {
    return expel(
        store::Count::input_limit_disconnections,
        fmt::format("its unanswered requests passed client-query-buffer-limit, {} bytes", limit));
  }
  if (!logged_in() && queued_bytes_ > most_queued_before_login) {
    return expel(store::Count::input_limit_disconnections, "it sent too much before logging in");
  }
  jobs_.push_back(std::move(job));
  wake();
}

void RemoteSession::offer(store::Batch& batch, std::size_t quota) {
  for (bool more = true; more && quota > 0 && has_input(); --quota) {
    Job& job = jobs_[offered_jobs_];
    if (job.internal != nullptr && !session().logged_in) {
      store::admit_error(batch, session(), store::login_required);
      ++job.replies_due;
    } else if (job.internal != nullptr) {
      const std::vector<std::string_view> args(job.args.begin(), job.args.end());
      store::admit_internal(batch, session(), *job.internal, args);
      ++job.replies_due;
      more = false;
    } else if (!job.args.empty()) {
      store::admit_error(batch, session(), job.args.front());
      ++job.replies_due;
    } else {
      more = offer_command(batch, job);
    }
    if (job.offered_bytes < job.packed.size()) continue;
    ++offered_jobs_;
    if (job.replies_due == 0) flush_soon();
  }
}

/// Returns whether another request may follow in this batch.
bool RemoteSession::offer_command(store::Batch& batch, Job& job) {
  if (job.packed.empty()) return true;
  const std::size_t first_arg = batch.args.size();
  try {
    const resp::RequestLimits in_full(core().store().settings.longest_value);
    const std::size_t size =
        parser_.parse(std::span(job.packed).subspan(job.offered_bytes),
                      session().logged_in ? in_full : resp::limits_before_login, batch.args);
    if (size == 0) throw resp::ProtocolError("the message ends inside a command");
    job.offered_bytes += size;
  } catch (const resp::ProtocolError& error) {
    store::admit_error(batch, session(), fmt::format("ERR Protocol error: {}", error.what()));
    session().quitting = true;
    job.offered_bytes = job.packed.size();
    ++job.replies_due;
    return false;
  }
  if (batch.args.size() == first_arg) return true;

  ++job.replies_due;
  if (!needs_resp(batch.args[first_arg])) return store::admit(batch, session(), first_arg);
  session().transaction.spoiled = session().transaction.open;
  store::admit_error(batch, session(),
                     "ERR over CAF, subscriptions start with Listen and end with Unsubscribe");
  return true;
}

bool RemoteSession::divert(std::string_view push) {
  backlog_.add(push, bound_of(core().store().settings.subscriber_output));
  flush_soon();
  return true;
}

void RemoteSession::transmit() {
  if (logged_in() && !peer_->trusted) peer_->trusted = true;
  answer_jobs();
  if (!closed()) deliver_backlog();
}

void RemoteSession::answer_jobs() {
  const std::size_t limit = bound_of(core().store().settings.normal_output);
  while (!jobs_.empty() && !peer_->output.full()) {
    Job& job = jobs_.front();
    std::string_view rest = output();
    while (job.replies_due > 0 && resp::skip_reply(rest)) --job.replies_due;
    const std::size_t size = output().size() - rest.size();
    if (job.replies.size() + size > limit) {
      return expel(store::Count::output_limit_disconnections,
                   fmt::format("one request's replies passed {}, {} bytes",
                               limit == longest_message ? "the size of a CAF message"
                                                        : "client-output-buffer-limit",
                               limit));
    }
    job.replies += output().substr(0, size);
    sent(size);
    if (job.replies_due > 0 || offered_jobs_ == 0) return;

    if (job.opens && job.replies.starts_with('-')) backlog_.close(*job.opens);
    const std::size_t bytes = job.replies.size();
    job.promise.deliver(wire::Replies{std::move(job.replies)});
    spend(bytes);
    queued_bytes_ -= job.footprint();
    jobs_.pop_front();
    --offered_jobs_;
  }
}

void RemoteSession::deliver_backlog() {
  while (!peer_->output.full()) {
    auto delivery = backlog_.take();
    if (!delivery) break;
    const std::size_t bytes = delivery->packed.size();
    send(caf::make_message(std::move(*delivery)));
    spend(bytes);
    pace_.sent(bytes);
    counters().add(store::Count::bytes_out, bytes);
  }
  pace_.review(backlog_.bytes(), true);
}

void RemoteSession::send(caf::message message) {
  remote_->enqueue(gateway_, caf::make_message_id(), std::move(message), nullptr);
}

void RemoteSession::spend(std::size_t bytes) {
  if (const std::size_t mark = peer_->output.spend(bytes)) peer_->mark_output(mark);
}

void RemoteSession::expel(store::Count count, std::string cause) {
  spdlog::warn("Disconnecting {}: {}", label(), cause);
  counters().add(count);
  farewell_ = "the server closed the session: " + std::move(cause);
  close();
}

void RemoteSession::abandon() {
  remote_ = nullptr;
  close();
}

void RemoteSession::disconnect(bool) {
  spdlog::debug("Closed {}", label());
  pace_.stand_down();
  if (remote_ != nullptr) send(caf::make_message(wire::Closed{farewell_}));
}

void RemoteSession::describe_transport(store::ClientFacts& facts) const {
  facts.remote_address = peer_->remote_address;
  facts.local_address = peer_->local_address;
  facts.descriptor = peer_->descriptor;
  facts.unread_bytes = queued_bytes_;
  facts.unsent_bytes += backlog_.bytes();
}

}  // namespace mayfly::net
