#include "store/feeds/delivery.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "resp/numbers.h"
#include "store/feeds/retention.h"
#include "store/limit/copies.h"
#include "store/run/workspace.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

void append(Stream& stream, const Parcel& parcel, Instant now) {
  const Parcel::Label& label = parcel.label;
  const resp::NumberText time(unix_millis(label.time));
  absl::InlinedVector<std::string_view, 12> fields{
      "event", name_of(*label.event), "key",  parcel.key,
      "type",  name_of(label.type),   "time", time.view()};
  const auto add = [&fields](std::string_view name, std::string_view value) {
    fields.push_back(name);
    fields.push_back(value);
  };
  if (parcel.field) add("field", *parcel.field);
  if (parcel.value) {
    add("value", *parcel.value);
  } else if (label.feed->definition.with_values) {
    add("omitted", "value too large");
  }
  stream.append(now, fields);
  ++label.feed->added;
}

/// An outbox that has been taken from its partition, and the next of its parcels.
struct Source {
  bool advance() {
    if (offset == outbox.bytes()) return false;
    next = outbox.read(offset);
    return true;
  }

  Outbox outbox;
  std::size_t offset = 0;
  Parcel next{};
};

template <class Visit>
void take_in_order(std::span<Shard> shards, Visit visit) {
  std::vector<Source> sources(shards.size());
  std::vector<Source*> waiting;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    sources[i].outbox.take_from(shards[i].outbox);
    if (sources[i].advance()) waiting.push_back(&sources[i]);
  }
  const auto later = [](const Source* a, const Source* b) {
    return a->next.label.place > b->next.label.place;
  };
  std::make_heap(waiting.begin(), waiting.end(), later);
  while (!waiting.empty()) {
    std::pop_heap(waiting.begin(), waiting.end(), later);
    visit(waiting.back()->next);
    waiting.back()->advance() ? std::push_heap(waiting.begin(), waiting.end(), later)
                              : waiting.pop_back();
  }
}

class Delivery {
 public:
  explicit Delivery(Workspace& workspace) : workspace_(workspace) {}

  void take(const Parcel& parcel) {
    Target& target = target_of(*parcel.label.feed);
    if (target.stream == nullptr) return;
    if (!parcel.label.event) {
      drop_excess(*target.stream);
      return std::exchange(target.stream, nullptr)->feed.reset();
    }
    append(*target.stream, parcel, workspace_.now());
    if (!std::exchange(target.has_grown, true)) grown_.push_back(target.entry);
  }

  std::vector<Entry> finish() {
    for (const auto& [feed, target] : targets_) {
      if (target.stream != nullptr) drop_excess(*target.stream);
    }
    return std::move(grown_);
  }

 private:
  struct Target {
    Entry entry;
    /// Null once the feed takes no more.
    Stream* stream = nullptr;
    bool has_grown = false;
  };

  Target& target_of(Feed& feed) {
    const auto [place, is_new] = targets_.try_emplace(&feed);
    Target& target = place->second;
    if (!is_new) return target;
    target.entry = workspace_.find(feed.db, feed.key);
    if (target.entry && Stream::feed_of(target.entry) == &feed) {
      target.stream = target.entry.box<Stream>();
    }
    return target;
  }

  Workspace& workspace_;
  absl::flat_hash_map<const Feed*, Target> targets_;
  std::vector<Entry> grown_;
};

}  // namespace

bool has_undelivered_events(Store& store) {
  return !store.feeds.empty() && std::ranges::any_of(store.shards(), [](const Shard& shard) {
    return !shard.outbox.empty();
  });
}

std::vector<Entry> empty_outboxes(Workspace& workspace) {
  Store& store = workspace.store();
  Delivery delivery(workspace);
  // Looking a feed up may find its own key due, which posts its end.
  while (has_undelivered_events(store)) {
    take_in_order(store.shards(), [&](const Parcel& parcel) { delivery.take(parcel); });
  }
  std::vector<Entry> grown = delivery.finish();
  const std::size_t feeds = store.feeds.all().size();
  store.feeds.forget_ended();
  if (store.feeds.all().size() != feeds) review_feeds(store);
  store.feeds.undelivered_bytes = 0;
  return grown;
}

}  // namespace mayfly::store
