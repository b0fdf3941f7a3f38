#pragma once

#include <memory>
#include <set>
#include <string>

#include "resp/writer.h"
#include "store/run/transaction.h"
#include "store/shared/password.h"

namespace mayfly::store {

struct Waiter;
class Contest;

/// A client's state. It belongs to the client's core, and is lent to a command that runs `alone`.
struct Session {
  using Names = std::set<std::string, std::less<>>;

  std::size_t subscription_count() const { return channels.size() + patterns.size(); }
  /// Whether pushes can come its way.
  bool listening() const { return subscription_count() + taps > 0 || monitoring; }

  ClientAddress address;
  /// Where it connects from, as MONITOR and SLOWLOG show it.
  std::string peer;
  Db db{};
  resp::Protocol protocol = resp::Protocol::resp2;
  /// Close the connection once the replies so far are sent.
  bool quitting = false;
  /// Set by CLIENT KILL, so that nothing more runs in the moment before the connection closes.
  std::shared_ptr<std::atomic<bool>> killed = std::make_shared<std::atomic<bool>>(false);
  const Command* last_command = nullptr;
  /// Ask `must_log_in`, since the password may have been removed meanwhile.
  bool logged_in = true;
  Origin origin{};

  std::string name;
  std::string library_name;
  std::string library_version;

  Names channels;
  Names patterns;
  std::size_t taps = 0;
  bool monitoring = false;

  Transaction transaction;

  /// Its latest command will reply later, by a notice.
  bool reply_deferred = false;
  /// Set when its latest command blocked. The reply then comes as a notice.
  std::shared_ptr<Waiter> waiter;
  /// Held from reading a blocking command on several keys until its reply.
  std::shared_ptr<Contest> contest;
};

/// A client as CLIENT LIST shows it, described by its own core.
struct ClientFacts {
  /// Fills in what the session knows.
  explicit ClientFacts(const Session& session);

  ClientAddress address;
  std::shared_ptr<std::atomic<bool>> killed;
  Db db;
  resp::Protocol protocol;
  const Command* last_command;
  std::string name;
  std::string library_name;
  std::string library_version;
  std::size_t channels;
  std::size_t patterns;
  std::size_t watched_keys;
  /// Queued commands, or -1 outside MULTI.
  std::int64_t queued;
  bool monitoring;

  std::string remote_address;
  std::string local_address;
  int descriptor = -1;
  std::chrono::seconds age{};
  std::chrono::seconds idle{};
  bool blocked = false;
  std::size_t unread_bytes = 0;
  std::size_t unsent_bytes = 0;
};

inline ClientFacts::ClientFacts(const Session& session)
    : address(session.address),
      killed(session.killed),
      db(session.db),
      protocol(session.protocol),
      last_command(session.last_command),
      name(session.name),
      library_name(session.library_name),
      library_version(session.library_version),
      channels(session.channels.size()),
      patterns(session.patterns.size()),
      watched_keys(session.transaction.watched.size()),
      queued(session.transaction.open ? std::ssize(session.transaction.steps) : -1),
      monitoring(session.monitoring) {}

}  // namespace mayfly::store
