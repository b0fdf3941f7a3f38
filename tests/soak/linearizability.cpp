#include "tests/soak/linearizability.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "tests/soak/fault.h"

namespace mayfly::test::soak {
namespace {

/// How many operations of each client have been placed, and the state that they gave.
struct Prefix {
  std::vector<std::size_t> placed;
  Model state;

  auto operator<=>(const Prefix&) const = default;
  std::size_t length() const { return std::reduce(placed.begin(), placed.end()); }
};

Words run(Model& state, const Operation& operation) {
  Words replies;
  for (const Words& command : operation.commands) {
    for (std::string& word : state.run(command)) replies.push_back(std::move(word));
  }
  return replies;
}

/// Wing and Gong's depth-first search, which visits no prefix twice.
class Search {
 public:
  explicit Search(const History& history) : history_(history) {}

  Model from(const Model& start) {
    constexpr std::size_t most_prefixes = 2'000'000;
    visit({std::vector<std::size_t>(history_.size()), start});
    const Prefix* longest = open_.back();
    while (!open_.empty() && seen_.size() < most_prefixes) {
      const Prefix& prefix = *open_.back();
      open_.pop_back();
      if (prefix.length() > longest->length()) longest = &prefix;
      const std::vector<std::size_t> clients = may_go_next(prefix);
      if (clients.empty()) return prefix.state;
      for (const std::size_t client : clients) extend(prefix, client);
    }
    throw Fault(
        (open_.empty() ? "no order explains the history" : "the search for an order gave up") +
        describe_end_of(*longest));
  }

 private:
  const Operation& next(const Prefix& prefix, std::size_t client) const {
    return history_[client][prefix.placed[client]];
  }

  /// The likeliest comes last.
  std::vector<std::size_t> may_go_next(const Prefix& prefix) const {
    std::vector<std::size_t> clients;
    for (std::size_t client = 0; client < history_.size(); ++client) {
      if (prefix.placed[client] < history_[client].size()) clients.push_back(client);
    }
    if (clients.empty()) return clients;
    std::ranges::sort(clients, [&](std::size_t a, std::size_t b) {
      return next(prefix, a).ended > next(prefix, b).ended;
    });
    const Micros first_end = next(prefix, clients.back()).ended;
    std::erase_if(clients, [&](std::size_t each) { return next(prefix, each).sent > first_end; });
    return clients;
  }

  void extend(const Prefix& prefix, std::size_t client) {
    const Operation& operation = next(prefix, client);
    if (!operation.reply) {
      Prefix without = prefix;
      std::size_t& placed = without.placed[client];
      while (placed < history_[client].size() && next(without, client).sent == operation.sent) {
        ++placed;
      }
      visit(std::move(without));
    }
    Prefix with = prefix;
    ++with.placed[client];
    const Words reply = run(with.state, operation);
    if (!operation.reply || reply == *operation.reply) visit(std::move(with));
  }

  void visit(Prefix prefix) {
    const auto [place, is_new] = seen_.insert(std::move(prefix));
    if (is_new) open_.push_back(&*place);
  }

  std::string describe_end_of(const Prefix& prefix) const {
    std::string text = fmt::format(". After {} operations, none of these fits:", prefix.length());
    for (const std::size_t client : may_go_next(prefix)) {
      const Operation& operation = next(prefix, client);
      Model state = prefix.state;
      text += fmt::format("\n  client {}, {} to {}: {} gave {}, and would give {}", client,
                          operation.sent, operation.ended, operation.commands,
                          operation.reply.value_or(Words{"unknown"}), run(state, operation));
    }
    return text;
  }

  const History& history_;
  std::set<Prefix> seen_;
  std::vector<const Prefix*> open_;
};

}  // namespace

Model linearize(const Model& start, const History& history) { return Search(history).from(start); }

}  // namespace mayfly::test::soak
