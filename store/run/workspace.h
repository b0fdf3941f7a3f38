#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/events.h"
#include "store/feeds/feeder.h"
#include "store/keyspace/entry.h"
#include "store/keyspace/usage.h"
#include "store/run/occasion.h"
#include "store/shard/waiter.h"
#include "store/shared/counters.h"

namespace mayfly::store {

class Store;

/// How much of a hash a lookup must bring up to date. Short of `whole`, a backlog of due fields
/// stays for the reaper, and the caller must neither show those nor remove them.
enum class Sight : std::uint8_t {
  whole,
  part,
  /// As `part`, for a caller that writes nothing: a key that is not found may still be held.
  glance,
};

/// The partitions that running code holds, at one frozen instant.
/// It has the one lookup, which checks deadlines, and the one hook that every change passes.
class Workspace {
 public:
  /// `core` is the one that this runs on.
  Workspace(Store& store, CoreId core, const PartitionSet& held, const Occasion& occasion,
            Effects& effects);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  Store& store() const { return store_; }
  CoreId core() const { return core_; }
  Counters& counters() const { return counters_; }
  Effects& effects() const { return effects_; }
  Notices& notices() const { return effects_.notices; }
  Feeder& feeder() { return feeder_; }
  const Occasion& occasion() const { return occasion_; }
  Instant now() const { return now_; }
  PreciseInstant precise_now() const { return occasion_.time; }
  bool holds(const PartitionSet& partitions) const { return (partitions & ~held_).none(); }

  /// For replaying a change at the time when it was made.
  void set_time(Instant time) { occasion_.time = now_ = time; }

  /// A key that is due expires here, with its event, and is not found.
  Entry find(Db db, std::string_view key, Sight sight = Sight::whole);
  /// The same for a caller that will not change the key, which a snapshot then need not save first.
  Entry find_to_read(Db db, std::string_view key, Sight sight);
  /// The same check for a record met by walking a roster, which may shrink the roster.
  Entry live(Db db, Keyspace& keyspace, Record* record, Sight sight = Sight::whole);
  /// Expires the entry's key, or as many of its due fields as the budget allows.
  /// Returns the entry, or nothing if the key went.
  Entry expire(const Entry& entry, Budget& budget);
  /// After a lookup of part of a hash: expires those of every `stride`th name that are due.
  void expire_named_fields(const Entry& entry, Args names, std::size_t stride);

  /// Removes a live key to make room, as a change of its own.
  void evict(const Entry& entry);

  const Usage& usage() const { return usage_; }
  void note_use(Record& record) const { usage_.note_use(record); }

  /// The key must be absent. The payload is left unwritten.
  Entry create(Db db, std::string_view key, Type type, std::size_t payload_size, Instant deadline);

  /// Tells the log, watchers, blocked clients, subscribers and feeds; with no event, only the log.
  void changed(const Entry& entry, std::optional<Event> event);
  void erase(const Entry& entry, Event event);
  void missed(Db db, std::string_view key);

  /// These four need every partition.
  void flush(Db db);
  void swap(Db first, Db second);
  /// Moves the events that wait in outboxes into their feeds. Returns false if there were none.
  bool deliver();
  /// For a command that looks at keys without looking them up.
  void depend_on_all_keys();

  /// Brackets a write, which is logged as `args` if it changed anything. The first refuses it if
  /// the log cannot be written.
  void begin_write() {
    if (occasion_.disk_failure != 0) [[unlikely]]
      refuse_write();
    command_changed_ = false;
  }
  void end_write(Db db, Args args) {
    if (std::exchange(command_changed_, false) && logging_) log(db, args);
    feeder_.end_write();
  }
  bool logging() const { return logging_; }

  /// The ticket that must be safe on disk before what has run since the last call may be shown.
  Ticket take_dependency() {
    effects_.depends_on = std::max(effects_.depends_on, dependency_);
    return std::exchange(dependency_, 0);
  }

  struct AwaitedKey {
    Db db;
    std::string key;
  };
  /// Keys that changed while clients waited for them, for `serve_waiters`.
  std::vector<AwaitedKey> stirred;

 private:
  [[noreturn]] void refuse_write() const;
  Entry expire_key(const Entry& entry);
  Entry see_fields(const Entry& entry, Sight sight);
  Entry expire_fields(const Entry& entry, Budget& budget);
  void expire_all_fields(Entry entry);
  /// Removes fields, showing each to the visitor first.
  using FieldRemoval = std::function<void(const Boxed::FieldVisitor&)>;
  void report_expired(const Entry& entry, const FieldRemoval& remove);
  void remove_emptied(const Entry& entry);
  void preserve(const Entry& entry);
  /// `changed`, for a change that a crash would only bring about again.
  void spread(const Entry& entry, std::optional<Event> event,
              Feeder::Cause cause = Feeder::Cause::server);
  void tell_clients(const Entry& entry, Event event, Instant time);
  /// Keeps the entry from being shown until this ticket is safe.
  void await_disk(const Entry& entry);
  void announce(Event event, Db db, std::string_view key, Instant time);
  void replaced(Db db, Db other);
  void log(Db db, Args args);
  void depend_on(Ticket ticket) {
    if (ticket > occasion_.safe) dependency_ = std::max(dependency_, ticket);
  }

  Store& store_;
  CoreId core_;
  const PartitionSet& held_;
  Occasion occasion_;
  Instant now_;
  /// What has a deadline before this is due.
  Instant due_before_;
  Usage usage_;
  Counters& counters_;
  Effects& effects_;
  bool logging_;
  bool command_changed_ = false;
  Ticket dependency_ = 0;
  std::uint64_t changes_ = 0;
  Feeder feeder_{*this};
};

}  // namespace mayfly::store
