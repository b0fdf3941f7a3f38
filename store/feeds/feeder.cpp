#include "store/feeds/feeder.h"

#include <absl/strings/escaping.h>
#include <spdlog/spdlog.h>

#include "store/feeds/feed_value.h"
#include "store/limit/copies.h"
#include "store/pattern_index.h"
#include "store/run/workspace.h"
#include "store/store.h"
#include "store/types/stream.h"

namespace mayfly::store {
namespace {

bool takes_key_away(Event event) {
  return event == Event::del || event == Event::expired || event == Event::evicted ||
         event == Event::rename_from || event == Event::move_from;
}

Shard& first_held_shard(const Workspace& workspace) {
  std::size_t partition = 0;
  while (!workspace.holds(PartitionSet().set(partition))) ++partition;
  return workspace.store().shards()[partition];
}

}  // namespace

Feeder::~Feeder() {
  if (shard_ == nullptr || shard_->outbox.empty()) return;
  workspace_.store().feeds.undelivered_bytes += std::min(posted_bytes_, shard_->outbox.bytes());
  workspace_.effects().awaits_delivery = !workspace_.occasion().replaying;
}

void Feeder::capture(const Entry& entry, Event event, Instant time, Cause cause) {
  const bool is_new = created_.first == &entry.keyspace() && created_.second == entry.hash();
  if (is_new) created_ = {};
  if (Feed* const feed = Stream::feed_of(entry)) [[unlikely]] {
    if (!feed->ended) {
      if (takes_key_away(event)) end(*feed, name_of(event), cause);
      return;
    }
    feed->db = entry.db();
    feed->key = entry.key();
  }
  const FeedIndex* const index = workspace_.store().feeds.index(entry.db());
  if (index == nullptr) return;
  if (is_new && index->wants(Event::created)) match(entry, Event::created, time, cause);
  if (index->wants(event)) match(entry, event, time, cause);
}

void Feeder::match(const Entry& entry, Event event, Instant time, Cause cause) {
  std::optional<FeedValue> value;
  // A key that expires takes along the fields that the reaper had yet to reach.
  const Instant fields_from = event == Event::expired ? Instant::min() : time;
  const FeedIndex& index = *workspace_.store().feeds.index(entry.db());
  index.for_each_match(event, entry.key(), [&](Feed& feed) {
    const bool with_values = feed.definition.with_values;
    Parcel parcel{{place(), &feed, time, event, entry.type()}, entry.key()};
    if (event != Event::hexpired) {
      if (with_values) parcel.value = (value ? *value : value.emplace(entry, fields_from)).bytes();
      return post(parcel, cause);
    }
    for (const ExpiredField& field : expired_fields_) {
      parcel.label.time = std::min(field.deadline, time);
      parcel.field = field.name;
      if (with_values) parcel.value = field.value;
      post(parcel, cause);
    }
  });
  if (event == Event::hexpired) expired_fields_.clear();
}

bool Feeder::wants_fields(const Entry& hash) const {
  bool wanted = false;
  if (const FeedIndex* const index = workspace_.store().feeds.index(hash.db())) {
    index->for_each_match(Event::hexpired, hash.key(), [&](const Feed&) { wanted = true; });
  }
  return wanted;
}

void Feeder::field_expired(const Entry& hash, std::string_view field, std::string_view value,
                           Instant deadline) {
  const FeedIndex* const index = workspace_.store().feeds.index(hash.db());
  if (index == nullptr || !index->wants(Event::hexpired)) return;
  expired_fields_.push_back({std::string(field), std::string(value), deadline});
}

void Feeder::overwriting(const Entry& entry) {
  Feed* const feed = Stream::feed_of(entry);
  if (feed != nullptr && !feed->ended) end(*feed, "overwritten", Cause::write);
}

void Feeder::flushing(Db db) {
  FeedRegistry& feeds = workspace_.store().feeds;
  for (const auto& feed : feeds.all()) {
    if (feed->db == db) mark_ended(*feed, "flushed");
  }
  feeds.forget_ended();
  review_feeds(workspace_.store());
}

void Feeder::end(Feed& feed, std::string_view reason, Cause cause) {
  mark_ended(feed, reason);
  post({{place(), &feed, workspace_.now(), std::nullopt, Type::stream}}, cause);
}

void Feeder::mark_ended(Feed& feed, std::string_view reason) const {
  constexpr std::size_t most_shown = 200;
  feed.ended = true;
  if (workspace_.occasion().replaying) return;
  spdlog::warn("The feed \"{}\" in database {} has ended with its key ({})",
               absl::CHexEscape(feed.key.substr(0, most_shown)), number(feed.db), reason);
}

void Feeder::post(const Parcel& parcel, Cause cause) {
  if (shard_ == nullptr) shard_ = &first_held_shard(workspace_);
  holds_back_ |= cause == Cause::write;
  Outbox& outbox = cause == Cause::write ? shard_->held_back : shard_->outbox;
  const std::size_t before = outbox.bytes();
  outbox.push(parcel);
  posted_bytes_ += outbox.bytes() - before;
}

void Feeder::release() {
  shard_->outbox.take_from(shard_->held_back);
  holds_back_ = false;
}

Parcel::Place Feeder::place() const {
  // What a load leaves in the outbox comes before all else.
  const Occasion& occasion = workspace_.occasion();
  if (occasion.replaying) return {};
  return {occasion.ticket, workspace_.notices().position()};
}

}  // namespace mayfly::store
