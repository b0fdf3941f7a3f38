#include "store/shared/subscriptions.h"

#include <fmt/compile.h>

#include "resp/writer.h"
#include "store/pattern_index.h"

namespace mayfly::store {

struct Subscriptions::Indexes {
  PatternIndex<const Audiences::value_type> patterns;
  PatternIndex<const Tap> taps;
};

Subscriptions::Subscriptions() : indexes_(std::make_unique<Indexes>()) {}
Subscriptions::~Subscriptions() = default;

void Subscriptions::add(Kind kind, std::string_view name, ClientAddress client) {
  const auto [audience, is_new] = audiences(kind).try_emplace(name);
  audience->second.push_back(client);
  if (is_new && kind == Kind::pattern) indexes_->patterns.add(*audience, audience->first);
}

void Subscriptions::remove(Kind kind, std::string_view name, ClientAddress client) {
  const auto audience = audiences(kind).find(name);
  std::erase(audience->second, client);
  if (!audience->second.empty()) return;
  if (kind == Kind::pattern) indexes_->patterns.remove(*audience, name);
  audiences(kind).erase(audience);
}

void Subscriptions::add(Tap tap) {
  const Tap& added = taps_.emplace_back(std::move(tap));
  indexes_->taps.add(added, added.pattern, added.events);
}

std::size_t Subscriptions::remove_taps(ClientAddress client, std::optional<std::int64_t> id) {
  return taps_.remove_if([&](const Tap& tap) {
    const bool goes = tap.client == client && id.value_or(tap.id) == tap.id;
    if (goes) indexes_->taps.remove(tap, tap.pattern);
    return goes;
  });
}

std::size_t Subscriptions::publish(std::string_view channel, std::string_view message,
                                   Notices& notices) const {
  std::size_t receivers = 0;
  const auto send = [&](const std::vector<ClientAddress>& audience, auto... words) {
    resp::Writer(notices.draft(), resp::Protocol::resp3)
        .bulks(std::initializer_list<std::string_view>{words...});
    notices.send(Notice::Kind::push, audience);
    receivers += audience.size();
  };
  if (const auto found = channels_.find(channel); found != channels_.end()) {
    send(found->second, "message", channel, message);
  }
  indexes_->patterns.for_each_match(std::nullopt, channel, [&](const auto& audience) {
    send(audience.second, "pmessage", std::string_view(audience.first), channel, message);
  });
  return receivers;
}

void Subscriptions::announce(Event event, Db db, std::string_view key, Instant time,
                             const NotifyFlags& flags, Notices& notices) const {
  const std::string_view name = name_of(event);
  const auto notify = [&](std::string_view kind, std::string_view subject, std::string_view text) {
    fmt::memory_buffer channel;
    fmt::format_to(fmt::appender(channel), FMT_COMPILE("__{}@{}__:{}"), kind, number(db), subject);
    publish({channel.data(), channel.size()}, text, notices);
  };
  if (flags.events.has(event)) {
    if (flags.keyspace) notify("keyspace", key, name);
    if (flags.keyevent) notify("keyevent", name, key);
  }

  indexes_->taps.for_each_match(event, key, [&](const Tap& tap) {
    if (tap.db.value_or(db) != db) return;
    resp::Writer out(notices.draft(), resp::Protocol::resp3);
    out.array(6);
    out.bulk("event");
    out.integer(tap.id);
    out.bulk(name);
    out.bulk(key);
    out.integer(number(db));
    out.integer(unix_millis(time));
    notices.send(Notice::Kind::push, {&tap.client, 1});
  });
}

}  // namespace mayfly::store
