#include "net/client/session_memory.h"

#include <strings.h>

#include <algorithm>

#include "mayfly/error.h"
#include "resp/numbers.h"
#include "resp/reader.h"

namespace mayfly::client {
namespace {

bool is(const Command& command, std::string_view name) {
  const std::string& first = command.words.front();
  return first.size() == name.size() && strncasecmp(first.data(), name.data(), name.size()) == 0;
}

}  // namespace

void SessionMemory::confirm(std::uint64_t call, std::string_view replies) {
  const auto [begin, end] = std::ranges::equal_range(
      switches_, Switch{call}, [](const Switch& a, const Switch& b) { return a.call < b.call; });
  std::size_t skipped = 0;
  for (auto sent = begin; sent != end; ++sent) {
    while (skipped < sent->command && resp::skip_reply(replies)) ++skipped;
    std::string_view reply = replies;
    const auto first = resp::read_token(reply);
    if (first && first->type != resp::Type::error && first->type != resp::Type::null) {
      database_ = sent->database;
    }
  }
  switches_.erase(begin, end);
}

void SessionMemory::lose() {
  database_ = database();
  switches_.clear();
  interrupted_ = progress_.open();
}

bool SessionMemory::gives_up(const Command& command) {
  return is(command, "discard") || is(command, "unwatch");
}

caf::error SessionMemory::interruption() const {
  const std::string cause = "the connection was lost after WATCH or MULTI";
  return make_error(Errc::aborted, interrupted_ ? cause + "; send DISCARD to go on" : cause);
}

caf::error SessionMemory::note(const Command& command) {
  constexpr std::int64_t databases = 16;
  const std::size_t words = command.words.size();
  if (words == 0) return make_error(Errc::refused, "ERR a command needs a name");

  const std::size_t place = commands_of_call_++;
  auto& [watching, in_multi, queued_database] = progress_;
  if (words == 2 && is(command, "select")) {
    const std::int64_t chosen = resp::parse_integer(command.words[1]).value_or(-1);
    if (chosen < 0 || chosen >= databases) return {};
    if (in_multi) {
      queued_database = static_cast<int>(chosen);
    } else {
      switches_.push_back({calls_, place, static_cast<int>(chosen)});
    }
  } else if (in_multi || (interrupted_ && (is(command, "exec") || is(command, "discard")))) {
    if (words == 1 && is(command, "exec") && queued_database) {
      switches_.push_back({calls_, place, *queued_database});
    }
    // With too many words, EXEC drops the transaction and DISCARD leaves it open.
    if (is(command, "exec") || (words == 1 && is(command, "discard"))) progress_ = {};
  } else if (words == 1 && is(command, "multi")) {
    in_multi = true;
  } else if (is(command, words == 1 ? "unwatch" : "watch")) {
    watching = words > 1;
  }
  return {};
}

caf::error SessionMemory::note(const Batch<Command>& batch) {
  for (const Command& command : batch.calls) {
    if (caf::error refusal = note(command)) return refusal;
  }
  return {};
}

caf::error SessionMemory::note(const Transaction& transaction) {
  if (progress_.in_multi)
    return make_error(Errc::refused, "ERR a Transaction cannot be sent inside MULTI");
  note(Command{{"multi"}});
  for (const auto& step : transaction.calls) {
    if (caf::error refusal = std::visit([this](const auto& one) { return note(one); }, step)) {
      return refusal;
    }
    if (!progress_.in_multi)
      return make_error(Errc::refused, "ERR a Transaction cannot hold EXEC or DISCARD");
  }
  return note(Command{{"exec"}});
}

}  // namespace mayfly::client
