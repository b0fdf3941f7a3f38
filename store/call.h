#pragma once

#include "resp/writer.h"
#include "store/arguments.h"
#include "store/command.h"
#include "store/run/workspace.h"

namespace mayfly::store {

struct ClientFacts;
struct Session;
struct Transaction;

inline constexpr std::string_view out_of_memory =
    "OOM command not allowed when used memory > 'maxmemory'.";

/// On whose behalf commands run, and how they came.
struct Caller {
  enum class Via : std::uint8_t { client, transaction, script, waiter, log };

  /// Null for a waiter that is being tried again, and for the log.
  Session* session;
  Db db;
  resp::Protocol protocol;
  Via via = Via::client;
  /// The size that the reply buffer may reach before the client's output limit is passed.
  std::size_t reply_limit = SIZE_MAX;
  /// For EXEC and WATCH.
  const Transaction* transaction = nullptr;
  /// For commands that have `lists_clients`.
  std::span<const ClientFacts> clients = {};
  /// A waiter that was tried again found nothing.
  bool still_blocked = false;
  /// The memory limit left no room for the request. EXEC and scripts decide what follows.
  bool short_of_memory = false;
};

/// One run of one command: its arguments, its reply and its way to the keys.
/// It may touch only the keys that it declares, unless it runs `everywhere`.
class Call {
 public:
  Call(Workspace& space, Caller& from, const Command& called, Args words, resp::Buffer& out)
      : workspace(space), caller(from), command(called), args(words), reply(out, from.protocol) {}

  /// Throws Refusal.
  void run() {
    if (command.is(writes)) {
      if (caller.short_of_memory && command.is(grows)) [[unlikely]]
        refuse(out_of_memory);
      workspace.begin_write();
      try {
        command.run(*this);
      } catch (const Refusal&) {
        // A write can be done, and only its reply too large.
        log_as(args);
        throw;
      }
      return log_as(args);
    }
    if (command.is(reads) && command.is(everywhere)) workspace.depend_on_all_keys();
    command.run(*this);
  }

  /// Frozen for the whole command, transaction or script.
  Instant now() const { return workspace.now(); }
  Db db() const { return caller.db; }
  std::string_view key() const { return args[1]; }
  Store& store() const { return workspace.store(); }
  /// Only for commands that are `local` or run `alone`.
  Session& session() const { return *caller.session; }
  std::span<const ClientFacts> clients() const { return caller.clients; }

  /// The live key, of any type. Counts as a use of it, and in a command that `reads` as a hit or
  /// a miss.
  Entry find(std::string_view key, Sight sight = Sight::whole) {
    return used(command.is(reads) ? peek(key, sight) : locate(key, sight));
  }
  /// Refuses a key of another type.
  Entry find(std::string_view key, Type type, Sight sight = Sight::whole) {
    return of_type(find(key, sight), type);
  }
  /// For a write that also reads, like GETDEL: counts as a hit or a miss.
  Entry read(std::string_view key, Type type, Sight sight = Sight::whole) {
    return of_type(used(peek(key, sight)), type);
  }
  /// Counts as a hit or a miss but not as a use, for TTL, TYPE and the like.
  Entry peek(std::string_view key, Sight sight = Sight::whole) {
    const Entry entry = locate(key, sight);
    entry ? workspace.counters().add(Count::hits) : workspace.missed(db(), key);
    return entry;
  }

  /// Adds a key that was just found absent. A collection starts as an empty packed one.
  Entry create(std::string_view key, Type type, std::string_view payload = {},
               Instant deadline = never) {
    const Entry entry = workspace.create(db(), key, type, payload.size(), deadline);
    payload.copy(entry.writable_payload().data(), payload.size());
    return entry;
  }
  /// Gives `key`, which `found` is the lookup of, a new value whether or not it exists.
  Entry put(Entry found, std::string_view key, Type type, std::string_view payload = {},
            Instant deadline = never) {
    if (!found) return create(key, type, payload, deadline);
    if (found.type() == Type::stream) workspace.feeder().overwriting(found);
    found.assign(type, payload, deadline);
    return found;
  }

  /// Every change ends in one of these.
  void changed(const Entry& entry, Event event) { workspace.changed(entry, event); }
  /// For a change that Valkey has no event for, which then disturbs no watcher either.
  void changed_quietly(const Entry& entry) { workspace.changed(entry, std::nullopt); }
  void erase(const Entry& entry, Event event) { workspace.erase(entry, event); }
  /// For an event that takes all of a collection's members, which are then freed in slices.
  void erase_emptied(Entry entry, Event event) {
    entry.assign(entry.type(), {}, entry.deadline());
    changed(entry, event);
    erase(entry, Event::del);
  }

  /// For a write that depends on chance, after its changes: what the log should repeat instead.
  void log_as(Args words) { workspace.end_write(db(), words); }

  /// Blocks the client, and runs the command again when a key that it waits for changes. The
  /// command must then reply nothing; a timeout replies with a null array. Returns false in a
  /// transaction or script, where the command replies at once instead.
  bool block(const Wait& wait);

  /// For a read whose reply can outgrow the data: refuses once it passes the output limit.
  void check_reply_size() {
    if (reply.mark() > caller.reply_limit) [[unlikely]] {
      refuse("ERR reply exceeds client-output-buffer-limit");
    }
  }

  Workspace& workspace;
  Caller& caller;
  const Command& command;
  const Args args;
  resp::Writer reply;

 private:
  Entry locate(std::string_view key, Sight sight) {
    return command.is(reads) ? workspace.find_to_read(db(), key, sight)
                             : workspace.find(db(), key, sight);
  }
  Entry used(const Entry& entry) const {
    if (entry) workspace.note_use(entry.record());
    return entry;
  }
  static Entry of_type(const Entry& entry, Type type) {
    if (entry && entry.type() != type) refuse_type();
    return entry;
  }
};

/// Runs a resolved command and appends its reply, or its refusal, to `out`.
/// Returns false for a refusal. Clients, transactions, scripts and waiters all come through here.
[[nodiscard]] inline bool execute(Workspace& workspace, Caller& caller, const Command& command,
                                  Args args, resp::Buffer& out) {
  const std::size_t mark = out.size();
  Call call(workspace, caller, command, args, out);
  try {
    // Past the output limit a read is skipped. A write is not, or a transaction would be torn.
    if (command.is(reads)) call.check_reply_size();
    call.run();
    constexpr std::size_t small_reply = 1024;
    if (mark > caller.reply_limit && out.size() - mark > small_reply) [[unlikely]] {
      refuse("ERR the command ran, but its reply exceeds client-output-buffer-limit");
    }
  } catch (const Refusal& refusal) {
    out.truncate(mark);
    call.reply.error(refusal.text);
    return false;
  }
  return true;
}

}  // namespace mayfly::store
