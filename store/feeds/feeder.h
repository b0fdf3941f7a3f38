#pragma once

#include <string>
#include <vector>

#include "store/feeds/outbox.h"
#include "store/keyspace/entry.h"

namespace mayfly::store {

struct Shard;
class Workspace;

/// A workspace's way to the feeds. It puts events into the outbox of a partition that it holds, in
/// the order in which the log has their changes, so that replay brings back the same entries.
class Feeder {
 public:
  /// An expiry is logged at once, and so ahead of the write that came upon it.
  enum class Cause : std::uint8_t { write, server };

  explicit Feeder(Workspace& workspace) : workspace_(workspace) {}
  Feeder(const Feeder&) = delete;
  Feeder& operator=(const Feeder&) = delete;
  /// Asks for a delivery if it leaves events behind.
  ~Feeder();

  /// Call while the entry has the value that the event should carry.
  void capture(const Entry& entry, Event event, Instant time, Cause cause);
  /// `new` is captured with the key's next event, when it has a value.
  void created(const Entry& entry) { created_ = {&entry.keyspace(), entry.hash()}; }
  /// Whether a feed takes the fields of this hash as they expire.
  bool wants_fields(const Entry& hash) const;
  /// Call for each field before it goes. The hash's next `hexpired` event carries them.
  void field_expired(const Entry& hash, std::string_view field, std::string_view value,
                     Instant deadline);
  /// Call before a key's value is replaced.
  void overwriting(const Entry& entry);

  /// Lets the write's own events follow those of the server.
  void end_write() {
    created_ = {};
    if (holds_back_) release();
  }

  /// Ends the feeds of a database that is about to be emptied. Needs every partition, and empty
  /// outboxes.
  void flushing(Db db);

 private:
  struct ExpiredField {
    std::string name;
    std::string value;
    Instant deadline;
  };

  void match(const Entry& entry, Event event, Instant time, Cause cause);
  void end(Feed& feed, std::string_view reason, Cause cause);
  void mark_ended(Feed& feed, std::string_view reason) const;
  void post(const Parcel& parcel, Cause cause);
  void release();
  Parcel::Place place() const;

  Workspace& workspace_;
  /// Whose outbox is used, once there has been an event.
  Shard* shard_ = nullptr;
  std::size_t posted_bytes_ = 0;
  bool holds_back_ = false;
  std::pair<const Keyspace*, std::uint64_t> created_;
  std::vector<ExpiredField> expired_fields_;
};

}  // namespace mayfly::store
