#include "actors/client.h"

#include <spdlog/spdlog.h>

#include "actors/engine.h"
#include "resp/reader.h"
#include "store/commands/pubsub.h"
#include "store/run/admission.h"
#include "store/run/blocking.h"
#include "store/run/login.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::actors {
namespace {

using Kind = store::Notice::Kind;

/// With this much unsent, a client's further requests wait until it reads.
constexpr std::size_t pausing_output = std::size_t{16} << 20;
constexpr std::size_t pausing_output_before_login = std::size_t{16} << 10;
constexpr std::size_t kept_output = std::size_t{64} << 10;

/// How many requests to take next time, so that their replies come to a megabyte or so.
std::size_t next_quota(std::size_t quota, std::size_t requests, std::size_t reply_bytes) {
  constexpr std::size_t wanted_bytes = std::size_t{1} << 20;
  constexpr std::size_t largest = 1024;
  if (reply_bytes > wanted_bytes) return 1 + requests * wanted_bytes / reply_bytes;
  return std::clamp(requests * 2, std::min(quota * 2, std::size_t{64}), largest);
}

/// Whether the requests made or saw a change that is not yet safe on disk.
bool awaits_disk(const store::Batch& batch, const Round::Part& part) {
  const store::Persistence& persistence = batch.store().persistence;
  const auto requests = std::span(batch.requests).subspan(part.begin, part.end - part.begin);
  return persistence.logged &&
         std::ranges::any_of(requests, [safe = persistence.safe.load()](auto& request) {
           return request.depends_on > safe;
         });
}

}  // namespace

std::optional<Seat> take_seat(Core& core) {
  auto seat = Seat::take(core.engine().client_count, core.store().settings.maxclients);
  if (!seat) core.store().counters(core.id()).add(store::Count::connections_rejected);
  return seat;
}

Client::Client(Core& core) : Client(core, *Seat::take(core.engine().client_count, SIZE_MAX), {}) {
  logged_in_ = session_.logged_in = true;
}

Client::Client(Core& core, Seat seat, std::string_view address)
    : core_(core),
      counters_(core.store().counters(core.id())),
      seat_(std::move(seat)),
      guard_(core,
             [this](std::string_view cause) {
               spdlog::warn("Disconnecting {}: {}", label(), cause);
               counters_.add(store::Count::output_limit_disconnections);
               close();
             }),
      timeout_(core.loop(), [this] { await_waiter(); }),
      patience_(core.loop(), [this] { review_patience(); }),
      next_guess_(core.loop(), [this] { wake(); }),
      connected_(core.loop().clock().steady()),
      last_active_(connected_),
      last_traffic_(connected_),
      logged_out_(connected_) {
  session_.address = {++core.engine().last_client_id, core.id()};
  session_.peer = address;
  session_.origin = store::origin_of(address);
  logged_in_ = session_.logged_in = !core.store().settings.password.is_set();
  counters_.add(store::Count::connections_accepted);
}

Client::~Client() = default;

void Client::wake() {
  if (!std::exchange(queued_, true)) core_.ready_.push_back(this);
}

void Client::end_input() {
  input_ended_ = true;
  if (waiter_ != nullptr) waiter_->abandoned = true;
  wake();
}

void Client::quit_with(std::string_view error) {
  // An error now would overtake the reply that it waits for. And one that is behind in reading may
  // be stuck in a write, which nothing would end.
  if (replies_awaited_ > 0 || !output_.empty()) return close();
  resp::Writer(output_, protocol_).error(error);
  quitting_ = true;
  flush_soon();
  end_input();
}

void Client::close() { shut(false); }

void Client::shut(bool gracefully) {
  if (std::exchange(closed_, true)) return;
  seat_.leave();
  patience_.cancel();
  next_guess_.cancel();
  guard_.stand_down();
  output_.reset(0);
  disconnect(gracefully);
  end_input();
}

bool Client::may_offer() const {
  return replies_awaited_ == 0 && !quitting_ && !closed_ && !backed_up();
}

bool Client::backed_up() const {
  return output_.size() >= (logged_in_ ? pausing_output : pausing_output_before_login);
}

/// After wrong guesses from its address, each batch before the login has to wait.
bool Client::may_guess() {
  const SteadyTime now = core_.loop().clock().steady();
  const SteadyTime due = last_active_ + core_.store().settings.password.delay(session_.origin, now);
  if (due <= now) return true;
  next_guess_.set(std::chrono::ceil<std::chrono::microseconds>(due - now));
  return false;
}

/// Only while no batch has the session.
void Client::note_login() {
  const bool logged_in = !store::must_log_in(session_, core_.store().settings.password);
  if (std::exchange(logged_in_, logged_in) == logged_in) return;
  logged_out_ = core_.loop().clock().steady();
  patience_.set({});
}

void Client::review_patience() {
  using std::chrono::seconds;
  const store::Settings& settings = core_.store().settings;
  const bool new_here = !established() || (!logged_in_ && settings.password.is_set());
  const seconds allowed(new_here         ? settings.login_seconds.load()
                        : may_time_out() ? settings.idle_seconds.load()
                                         : 0);
  if (closed_ || allowed.count() == 0) return patience_.cancel();

  const SteadyTime now = core_.loop().clock().steady();
  const bool occupied = in_batch_ || replies_awaited_ > 0 || listening_;
  const SteadyTime due = (new_here ? logged_out_ : occupied ? now : last_traffic_) + allowed;
  if (due > now) return patience_.set(std::chrono::ceil<std::chrono::microseconds>(due - now));
  spdlog::debug("Closing {}: it {} for {} s", label(), new_here ? "did not log in" : "was idle",
                allowed.count());
  close();
}

void Client::review_all(Core& core) {
  core.post([&core] {
    for (const auto& [id, client] : core.clients_) client->review_patience();
  });
}

void Client::take_turn(Round& round) {
  queued_ = false;
  if (in_batch_) return;
  if (!logged_in_) note_login();
  if (!input_ended_) receive(logged_in_ && (waiter_ != nullptr || backed_up()));
  if (!logged_in_ && may_offer() && !may_guess()) return;

  store::Batch& batch = round.batch;
  const std::size_t begin = batch.requests.size();
  on_errand_ = !may_offer();
  on_errand_ ? send_for_self(round) : offer(batch, quota_);
  if (batch.requests.size() > begin) {
    in_batch_ = true;
    round.has_listener |= listening_;
    round.parts.push_back({shared_from_this(), begin, batch.requests.size()});
    return;
  }

  if (!on_errand_) {
    release();
    if (has_input()) return wake();
  }
  if (replies_awaited_ > 0) return;
  if (closed_) {
    if (!queued_ && !unflushed_) core_.forget(*this);
  } else if ((quitting_ || (input_ended_ && may_offer())) && output_.empty()) {
    shut(true);
  }
}

/// Ends a wait or a subscription that the client itself cannot.
void Client::send_for_self(Round& round) {
  const store::Command* errand = std::exchange(errand_, nullptr);
  if (waiter_ != nullptr && input_ended_ && !std::exchange(quitting_, true)) {
    errand = &store::give_up_waiting;
  }
  if (waiter_ != nullptr && errand != nullptr) {
    store::admit_internal(round.batch, session_, *errand, waiter_->all_keys());
  } else if (closed_ && replies_awaited_ == 0 && session_.listening()) {
    store::admit_internal(round.batch, session_, store::forget_subscriber);
  } else {
    return;
  }
  round.revocable = false;
}

void Client::finish(store::Batch& batch, const Round::Part& part, store::Notices* post) {
  in_batch_ = false;
  if (on_errand_) return carry_on();

  if (post != nullptr && (listening_ || awaits_disk(batch, part))) {
    post_replies(batch, part, *post);
  } else if (!closed_) {
    append_replies(batch, part, output_);
    output_grew();
  }
  if (std::exchange(session_.reply_deferred, false)) ++replies_awaited_;
  release();
  last_active_ = core_.loop().recent_time();
  quitting_ |= session_.quitting;

  waiter_ = session_.waiter;
  if (waiter_ != nullptr) {
    ++replies_awaited_;
    if (input_ended_) waiter_->abandoned = true;
    await_waiter();
  }
  carry_on();
}

void Client::append_replies(store::Batch& batch, const Round::Part& part, resp::Buffer& out) {
  const std::size_t before = out.size();
  batch.move_replies(part.begin, part.end, out);
  traffic_ += out.size() - before;
  quota_ = next_quota(quota_, part.end - part.begin, out.size() - before);
}

void Client::post_replies(store::Batch& batch, const Round::Part& part, store::Notices& post) {
  ++replies_awaited_;
  if (!listening_) {
    post.set_position(static_cast<std::uint32_t>(part.end - 1));
    append_replies(batch, part, post.draft());
    return post.send(Kind::last_reply, session_.address);
  }
  // One by one, since pushes may fall between them.
  for (std::size_t position = part.begin; position < part.end;) {
    post.set_position(static_cast<std::uint32_t>(position));
    position = batch.append_reply(position, post.draft());
    post.send(position < part.end ? Kind::reply : Kind::last_reply, session_.address);
  }
}

void Client::await_waiter() {
  constexpr store::Millis longest_wait = std::chrono::hours(1);
  if (waiter_->timeout == store::never) return;
  const auto wait = core_.loop().clock().until_past(waiter_->timeout, longest_wait);
  if (wait.count() > 0) return timeout_.set(wait);
  errand_ = &store::give_up_waiting;
  wake();
}

/// Picks up after a batch or an awaited reply.
void Client::carry_on() {
  if (in_batch_) return;
  if (replies_awaited_ == 0) {
    note_login();
    listening_ = session_.listening();
    guard_.paces_reapers = !session_.monitoring;
    protocol_ = session_.protocol;
    if (session_.contest != nullptr || waiter_ != nullptr) {
      session_.contest.reset();
      session_.waiter.reset();
      waiter_.reset();
      errand_ = nullptr;
      timeout_.cancel();
    }
  }
  if (input_ended_ || quitting_ || errand_ != nullptr || has_input()) wake();
}

void Client::deliver(const store::Notice& notice) {
  if (!closed_ && !notice.bytes.empty() && (notice.kind != Kind::push || !divert(notice.bytes))) {
    const std::size_t start = output_.size();
    output_.append(notice.bytes);
    // A monitor's line stays a simple string.
    if (notice.kind == Kind::push && notice.bytes.starts_with('*') &&
        protocol_ == resp::Protocol::resp3) {
      output_.bytes()[start] = static_cast<char>(resp::Type::push);
    }
    output_grew();
  }
  switch (notice.kind) {
    case Kind::push:
    case Kind::reply: break;
    case Kind::last_reply:
      --replies_awaited_;
      carry_on();
      break;
    case Kind::retry:
      if (errand_ == nullptr) errand_ = &store::retry_waiting;
      wake();
      break;
    case Kind::close: close(); break;
  }
}

void Client::flush_soon() {
  if (!std::exchange(unflushed_, true)) core_.unflushed_.push_back(this);
}

void Client::output_grew() {
  flush_soon();
  // Replies are bounded where they are made, and get a first chance to leave.
  if (listening_) guard_.check_hard_limit(output_.size(), true);
}

void Client::flush() {
  unflushed_ = false;
  if (closed_) return wake();
  const bool was_paused = backed_up();
  transmit();
  if (closed_) return;
  guard_.review(output_.size(), listening_);
  if (output_.empty()) output_.reset(kept_output);
  if (was_paused ? !backed_up() : (quitting_ || input_ended_) && output_.empty()) {
    wake();
  }
}

void Client::received(std::size_t bytes) {
  traffic_ += bytes;
  if (bytes > 0) last_traffic_ = core_.loop().recent_time();
  counters_.add(store::Count::bytes_in, bytes);
}

void Client::sent(std::size_t bytes) {
  if (bytes > 0) last_traffic_ = core_.loop().recent_time();
  output_.consume(bytes);
  guard_.sent(bytes);
  counters_.add(store::Count::bytes_out, bytes);
}

store::ClientFacts Client::describe() const {
  using std::chrono::floor;
  const SteadyTime now = core_.loop().clock().steady();
  store::ClientFacts facts(session_);
  facts.age = floor<std::chrono::seconds>(now - connected_);
  facts.idle = floor<std::chrono::seconds>(now - (in_batch_ ? now : last_active_));
  facts.blocked = waiter_ != nullptr;
  facts.unsent_bytes = output_.size();
  describe_transport(facts);
  return facts;
}

std::string Client::label() const {
  store::ClientFacts facts{store::Session()};
  describe_transport(facts);
  return fmt::format("client {} ({})", id(), facts.remote_address);
}

}  // namespace mayfly::actors
