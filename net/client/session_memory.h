#pragma once

#include <deque>
#include <optional>

#include "mayfly/calls.h"

namespace mayfly::client {

/// Remembers what commands did to the session, so that after a lost connection no write goes to
/// another database, or runs outside the transaction that it was meant for.
class SessionMemory {
 public:
  explicit SessionMemory(int database) : database_(database) {}

  /// A change that has been sent counts until its reply refuses it.
  int database() const { return switches_.empty() ? database_ : switches_.back().database; }

  /// Notes a call that is about to be sent, and returns its number or why it must not be sent.
  template <class Call>
  caf::expected<std::uint64_t> admit(const Call& call) {
    const Progress before = progress_;
    ++calls_;
    commands_of_call_ = 0;
    caf::error refusal = note(call);
    if (!refusal) return calls_;
    progress_ = before;
    confirm(calls_, {});
    return refusal;
  }
  /// Takes the packed replies to the call of that number, which are empty if it never ran.
  void confirm(std::uint64_t call, std::string_view replies);

  /// The connection has gone, and an open WATCH or MULTI with it.
  void lose();
  /// Whether the caller has yet to end a WATCH or MULTI that was lost.
  bool interrupted() const { return interrupted_; }

  /// Takes the place of `admit` and of the server while `interrupted`.
  template <class Call>
  caf::expected<typename Call::Result> answer(const Call& call) {
    admit(call);
    switches_.clear();
    interrupted_ = progress_.open();
    if constexpr (std::is_same_v<Call, Command>) {
      if (!interrupted_ && gives_up(call)) return Reply{Reply::Kind::status, "OK"};
    }
    return interruption();
  }

 private:
  /// How far a transaction has come.
  struct Progress {
    bool open() const { return watching || in_multi; }

    bool watching = false;
    bool in_multi = false;
    std::optional<int> queued_database;
  };
  /// A SELECT, or the EXEC of one, whose reply is still to come.
  struct Switch {
    std::uint64_t call;
    std::size_t command;
    int database;
  };

  static bool gives_up(const Command& command);
  caf::error interruption() const;

  caf::error note(const Command& command);
  caf::error note(const Batch<Command>& batch);
  caf::error note(const Transaction& transaction);
  caf::error note(const auto&) {
    ++commands_of_call_;
    return {};
  }

  int database_;
  std::deque<Switch> switches_;
  Progress progress_;
  std::uint64_t calls_ = 0;
  std::size_t commands_of_call_ = 0;
  bool interrupted_ = false;
};

}  // namespace mayfly::client
