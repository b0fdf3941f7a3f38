#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "store/run/batch.h"
#include "store/shared/settings.h"

namespace mayfly::test {

using Words = std::vector<std::string>;

/// Splits a line as telnet input is split.
Words words_of(std::string line);

// Replies as they are on the wire, in RESP2.
inline const std::string ok = "+OK\r\n";
inline const std::string null = "$-1\r\n";
inline const std::string null_array = "*-1\r\n";
std::string bulk(std::string_view text);
std::string bulks(const Words& texts);
std::string integer(std::int64_t value);
std::string error(std::string_view text);

/// A store without actors or sockets, on a clock that moves only when told. Requests go through
/// the same admission, planning and lanes as in the server. Clients are numbered from 1.
class Rig {
 public:
  explicit Rig(std::size_t partitions = 4);
  ~Rig();

  /// Returns the reply, which is empty if the command blocked.
  std::string run(const std::string& line, int client = 1) { return send(words_of(line), client); }
  std::string send(const Words& words, int client = 1) { return pipeline({words}, client); }
  std::string pipeline(const std::vector<Words>& requests, int client = 1);

  /// Takes what came for the client since the last call: pushes, and a blocked command's reply.
  std::string take_mail(int client);
  bool was_closed(int client) const;

  /// Moves the clock, timing out blocked clients. Nothing is reaped.
  void advance(store::Millis time);
  store::Instant now() const { return now_; }
  void set_time(store::Instant time) { now_ = time; }
  /// Runs upkeep until there is none to do.
  void reap();
  /// Runs one slice of upkeep on each partition.
  void reap_slice(std::size_t budget);

  /// Starts recording events of every database, as "name key".
  void record_events();
  Words take_events();

  store::Session& session(int client);
  store::Store& store() { return *store_; }
  store::Settings settings;
  bool shut_down = false;
  /// How far the clock that times commands and scripts moves each time that it is read.
  std::chrono::microseconds steady_step{};
  /// Runs on each tick of a busy script, and may send other clients' requests.
  std::function<void()> while_busy;

 private:
  struct Client;
  class Host;

  Client& client(int number);
  void run_batch(store::Batch& batch);
  void run_internal(Client& client, const store::Command& command, store::Args args);
  void send_for_waiter(Client& client, const store::Command& command);

  store::Instant now_{store::Millis(1'800'000'000'000)};
  std::chrono::steady_clock::time_point steady_time_;
  std::unique_ptr<Host> host_;
  std::unique_ptr<store::Store> store_;
  std::map<int, std::unique_ptr<Client>> clients_;
};

}  // namespace mayfly::test
