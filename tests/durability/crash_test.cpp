#include <catch2/catch.hpp>
#include <set>

#include "resp/reader.h"
#include "store/commands/catalog.h"
#include "store/disk/frames.h"
#include "store/disk/journal.h"
#include "tests/durability/stored.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;

/// Puts a server through one disaster after another, beside a model that has none.
class Ordeal {
 public:
  enum class Disaster : std::uint8_t { power_cut, kill, full_disk, failed_sync };

  Ordeal(std::uint64_t seed, const std::string& flags) : server_(3, seed, flags) {
    model_.run(listen, listener);
  }

  /// Writes until the disaster strikes, restarts, and checks what is left.
  void undergo(Disaster disaster) {
    seat_clients();
    MemoryFolder& folder = *server_.folder;
    if (disaster == Disaster::full_disk) {
      folder.capacity = folder.used() + dice_.below(60'000);
    } else if (disaster == Disaster::failed_sync) {
      folder.fail_sync_after(dice_.below(40));
    } else {
      folder.halt_after(dice_.below(120));
    }
    for (int bursts = 0; burst_succeeds(); ++bursts) {
      if (bursts == 60) folder.halt_after(0);
    }
    server_.settle();
    collect();
    disaster == Disaster::power_cut ? server_.cut_power() : server_.kill();
    folder.capacity = SIZE_MAX;
    folder.fail_sync_after(SIZE_MAX);
    recover();
    check_outcome();
  }

  std::size_t steps_during_snapshots = 0;

 private:
  static constexpr int writer = 1;
  static constexpr int listener = 2;
  static constexpr int last_waiter = 6;
  /// Events that the model sends at the same moments as the server.
  static constexpr const char* listen = "PSUBSCRIBE __keyevent@*:[lrsxz][^d]*";

  Workload workload() { return {dice_, server_.now(), true}; }

  void pass_time(store::Millis time) {
    server_.clock.advance(time);
    model_.set_time(server_.now());
  }

  void seat_clients() {
    pass_time(10ms * dice_.below(30));
    server_.run("CONFIG SET notify-keyspace-events EA");
    model_.run("CONFIG SET notify-keyspace-events EA");
    server_.send(add_ballast(4000));
    model_.send(add_ballast(4000));
    for (int number = writer; number <= last_waiter; ++number) {
      clients_[number] = number == listener ? &server_.listener(listen) : &server_.connect();
      if (number == listener) model_.take_mail(listener);
      if (number <= listener) continue;
      const Words request = workload().blocking_write();
      clients_[number]->write_words(request);
      server_.settle();
      model_.send(request, number);
    }
    collect();
    take_model_mail();
    shown_.clear();
    explained_.clear();
  }

  /// Pipelines a few steps. The server is never left to settle, so snapshots span many bursts.
  bool burst_succeeds() {
    if (dice_.chance(10)) server_.connect().write("BGSAVE");
    std::size_t awaited = shown_[writer];
    // A waiting group learns that its stream has expired when a reaper or a command finds out.
    // The model has no reaper, so a command looks before anything can take the stream's place.
    unsettled_.push_back({{"SELECT", "0"}, {"EXISTS", "x0", "x1"}});
    for (std::size_t left = 1 + dice_.below(4); left > 0; --left) {
      unsettled_.push_back(workload().step());
    }
    for (const std::vector<Words>& step : unsettled_) {
      for (const Words& request : step) {
        clients_[writer]->write_words(request);
        ++awaited;
      }
    }
    for (int steps = 1; shown_[writer] < awaited; ++steps) {
      if (steps > 100'000) FAIL("the replies never come");
      if (steps % 200 == 0) {
        // The log writer may be waiting briefly. Deadlines stay where the model has them.
        server_.clock.advance(1ms);
        server_.clock.step(-1ms);
      }
      if (server_.folder->halted() || server_.store().persistence.failure != 0) return false;
      server_.step();
      collect();
    }
    if (server_.store().persistence.snapshot_running) steps_during_snapshots += unsettled_.size();
    if (refused_) return false;
    while (!unsettled_.empty()) step_model();
    if (dice_.chance(50)) pass_time(10ms);
    return true;
  }

  /// Counts the replies and events that each client was shown before its first refusal.
  void collect() {
    for (const auto& [number, client] : clients_) {
      for (const std::string& reply : client->take()) {
        const bool refusal = reply.contains("MISCONF");
        if (number == writer) refused_ |= refusal;
        if (number == writer ? !refused_ : !refusal) ++shown_[number];
      }
    }
  }

  void take_model_mail() {
    for (int number = listener; number <= last_waiter; ++number) {
      const std::string mail = model_.take_mail(number);
      for (std::string_view rest = mail; resp::skip_reply(rest);) ++explained_[number];
    }
  }

  void step_model() {
    model_.pipeline(unsettled_.front(), writer);
    explained_[writer] += unsettled_.front().size();
    unsettled_.pop_front();
    take_model_mail();
  }

  /// What comes before a step's last reply shows no change: it answers SELECT, MULTI or queueing.
  bool explains_all_shown() {
    const std::size_t harmless = unsettled_.empty() ? 0 : unsettled_.front().size() - 1;
    return std::ranges::all_of(shown_, [&](const auto& shown) {
      return shown.second <= explained_[shown.first] + (shown.first == writer ? harmless : 0);
    });
  }

  /// The power may fail during recovery too. Once a server has shown the data, it always does.
  void recover() {
    while (dice_.chance(40)) {
      server_.folder->halt_after(dice_.below(12));
      try {
        server_.restart(1);
      } catch (const std::runtime_error& error) {
        REQUIRE(std::string(error.what()) == "the machine has halted");
      }
      server_.settings.sync_policy == store::Settings::SyncPolicy::always ? server_.cut_power()
                                                                          : server_.kill();
    }
    server_.restart(1 + dice_.below(4));
    recovered_ = server_.describe();
    server_.cut_power();
    server_.restart(1 + dice_.below(4));
    REQUIRE(server_.describe() == recovered_);
  }

  /// The store must be as after some whole step, and no earlier one than any client was shown.
  void check_outcome() {
    std::string modelled;
    while (!explains_all_shown() || (modelled = model_.send(describe_store)) != recovered_) {
      if (unsettled_.empty()) FAIL("recovered:\n" << recovered_ << "\nexpected:\n" << modelled);
      step_model();
    }
    unsettled_.clear();
    refused_ = false;
    for (int number = listener + 1; number <= last_waiter; ++number) {
      model_.run("CLIENT UNBLOCK " + std::to_string(model_.session(number).address.id));
    }
  }

  Stored server_;
  Dice& dice_ = server_.dice;
  Rig model_{1};
  std::map<int, MemoryClient*> clients_;
  /// Steps that were sent to the server and not yet to the model.
  std::deque<std::vector<Words>> unsettled_;
  std::map<int, std::size_t> shown_;
  std::map<int, std::size_t> explained_;
  bool refused_ = false;
  std::string recovered_;
};

/// More with MAYFLY_SEEDS=1000, for a long hunt.
std::uint64_t seed_count(std::uint64_t usual) {
  const char* const wanted = std::getenv("MAYFLY_SEEDS");
  return wanted == nullptr ? usual : std::stoull(wanted);
}

void put_through(const std::vector<Ordeal::Disaster>& disasters, const std::string& flags) {
  std::size_t steps_during_snapshots = 0;
  for (std::uint64_t seed = 1; seed <= seed_count(6); ++seed) {
    Ordeal ordeal(seed, flags);
    for (std::size_t life = 0; life < 8; ++life) {
      CAPTURE(seed, life);
      ordeal.undergo(disasters[life % disasters.size()]);
    }
    steps_during_snapshots += ordeal.steps_during_snapshots;
  }
  CHECK(steps_during_snapshots > 100);
}

using enum Ordeal::Disaster;

TEST_CASE("a power cut at any moment undoes nothing that was shown, and splits nothing") {
  put_through({power_cut}, "");
}

TEST_CASE("nor does a full disk, a failed sync or a killed process") {
  put_through({full_disk, failed_sync, kill}, "");
}

TEST_CASE("with a later sync, only a power cut can undo what was shown") {
  put_through({kill, full_disk, failed_sync}, GENERATE("appendfsync everysec", "appendfsync no"));
}

void note_logged_commands(MemoryFolder& folder, std::set<std::string_view>& names) {
  for (const std::string& file : folder.list()) {
    if (!file.starts_with("log-")) continue;
    store::FrameReader reader(folder, file, store::FileKind::log);
    while (const auto frame = reader.next()) {
      for (store::journal::Reader change(*frame); change.next();) {
        if (!change.args[0].starts_with('@')) names.insert(store::resolve(change.args).name);
      }
    }
  }
}

TEST_CASE("every write comes back from the log and from a snapshot as it was made") {
  std::set<std::string_view> logged;
  for (std::uint64_t seed = 1; seed <= seed_count(8); ++seed) {
    Stored server(2, seed);
    for (int life = 0; life < 6; ++life) {
      CAPTURE(seed, life);
      MemoryClient& client = server.connect();
      for (int burst = 0; burst < 40; ++burst) {
        Workload workload(server.dice, server.now(), false);
        if (server.dice.chance(30)) server.connect().write_words(workload.blocking_write());
        if (burst == 20 && life % 2 == 1) server.connect().write("BGSAVE");
        for (int step = 0; step < 10; ++step) {
          for (const Words& request : workload.step()) client.write_words(request);
        }
        server.settle();
        server.clock.advance(10ms);
      }
      const std::string live = server.describe();
      server.cut_power();
      note_logged_commands(*server.folder, logged);
      server.restart(1 + server.dice.below(4));
      REQUIRE(server.describe() == live);
    }
  }

  Words never_logged;
  const auto check = [&](const store::Command& command) {
    if (command.is(store::writes) && !logged.contains(command.name)) {
      never_logged.emplace_back(command.name);
    }
  };
  for (const store::CatalogEntry& entry : store::catalog()) {
    check(*entry.command);
    for (const store::CatalogEntry& child : entry.subcommands) check(*child.command);
  }
  CHECK(never_logged == Words());
}

}  // namespace
}  // namespace mayfly::test
