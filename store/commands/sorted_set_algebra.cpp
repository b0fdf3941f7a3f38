#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <forward_list>
#include <vector>

#include "store/commands/sorted_set_results.h"
#include "store/types/set.h"

namespace mayfly::store {
namespace {

enum class Operation : std::uint8_t { unite, intersect, subtract };
enum class Aggregate : std::uint8_t { sum, min, max };

Aggregate to_aggregate(std::string_view word) {
  if (is_word(word, "sum")) return Aggregate::sum;
  if (is_word(word, "min")) return Aggregate::min;
  if (is_word(word, "max")) return Aggregate::max;
  refuse_syntax();
}

/// A sorted set, or a plain set whose members all score 1.
class Input {
 public:
  Input(Call& call, std::string_view key) {
    const Entry seen = call.workspace.find(call.db(), key);
    plain_ = seen && seen.type() == Type::set;
    entry_ = call.read(key, plain_ ? Type::set : Type::zset);
  }

  std::size_t size() const { return plain_ ? Set(entry_).size() : SortedSet(entry_).size(); }

  std::optional<double> score_of(std::string_view name) const {
    if (!plain_) return SortedSet(entry_).find(name).score;
    return Set(entry_).contains(name) ? std::optional(1.0) : std::nullopt;
  }

  /// Calls `visit(Scored)` until it returns false. The names last as long as this input.
  template <class Visit>
  void walk(Visit visit) {
    if (!plain_) return SortedSet(entry_).walk(0, size(), SortedSet::Direction::up, visit);
    const Set set(entry_);
    set.every([&](std::string_view name) {
      if (!set.indexed()) name = spelled_.emplace_front(name);
      return visit(Scored{name, 1});
    });
  }

  double weight = 1;

 private:
  Entry entry_;
  bool plain_;
  /// A packed set holds numbers, not their text.
  std::forward_list<std::string> spelled_;
};

/// Zero times infinity, and the sum of both infinities, count as zero.
double settled(double score) { return std::isnan(score) ? 0 : without_negative_zero(score); }

/// One union, intersection or difference, as its arguments describe it.
class Combination {
 public:
  enum class Outcome : std::uint8_t { reply, store, count };

  Combination(Call& call, Operation operation, Outcome outcome) : operation_(operation) {
    Options options(call.args, outcome == Outcome::store ? 2 : 1);
    const std::int64_t keys = to_integer(options.next());
    if (keys < 1) {
      refuse(fmt::format("ERR at least 1 input key is needed for '{}' command", call.command.name));
    }
    if (keys > std::ssize(options.rest())) refuse_syntax();
    inputs_.reserve(static_cast<std::size_t>(keys));
    while (std::ssize(inputs_) < keys) inputs_.emplace_back(call, options.next());
    while (!options.done()) read_option(options, outcome);

    // Each member's scores are combined in this order, which is Valkey's.
    if (operation == Operation::subtract) return;
    std::ranges::stable_sort(inputs_,
                             [](const Input& a, const Input& b) { return a.size() < b.size(); });
  }

  bool with_scores() const { return with_scores_; }

  /// In order.
  std::vector<Scored> members() {
    std::vector<Scored> found;
    const auto keep = [&](const Scored& member) {
      found.push_back(member);
      return true;
    };
    switch (operation_) {
      case Operation::unite: unite(keep); break;
      case Operation::intersect: intersect(keep); break;
      case Operation::subtract: subtract(keep); break;
    }
    if (!std::ranges::is_sorted(found, std::less())) std::ranges::sort(found, std::less());
    return found;
  }

  std::size_t size_of_intersection() {
    std::size_t count = 0;
    intersect([&](const Scored&) { return ++count != limit_; });
    return count;
  }

 private:
  void read_option(Options& options, Outcome outcome) {
    const bool weighs = operation_ != Operation::subtract && outcome != Outcome::count;
    if (weighs && options.take("weights", inputs_.size())) {
      for (Input& input : inputs_) {
        input.weight = to_double(options.next(), "ERR weight value is not a float");
      }
    } else if (weighs && options.take("aggregate", 1)) {
      aggregate_ = to_aggregate(options.next());
    } else if (outcome == Outcome::reply && options.take("withscores")) {
      with_scores_ = true;
    } else if (outcome == Outcome::count && options.take("limit", 1)) {
      limit_ = to_count(options.next(), "ERR LIMIT can't be negative");
    } else {
      refuse_syntax();
    }
  }

  double combined(double total, double score) const {
    if (aggregate_ == Aggregate::sum) return settled(total + score);
    return settled(aggregate_ == Aggregate::min ? std::min(total, score) : std::max(total, score));
  }

  template <class Keep>
  void unite(Keep keep) {
    absl::flat_hash_map<std::string_view, double, BytesHash> totals;
    totals.reserve(inputs_.back().size());
    for (Input& input : inputs_) {
      input.walk([&](const Scored& member) {
        const double score = settled(member.score * input.weight);
        const auto [total, first] = totals.try_emplace(member.name, score);
        if (!first) total->second = combined(total->second, score);
        return true;
      });
    }
    for (const auto& [name, total] : totals) keep({name, total});
  }

  /// Stops when `keep` returns false.
  template <class Keep>
  void intersect(Keep keep) {
    inputs_[0].walk([&](const Scored& member) {
      double total = settled(member.score * inputs_[0].weight);
      for (const Input& other : std::span(inputs_).subspan(1)) {
        const auto score = other.score_of(member.name);
        if (!score) return true;
        total = combined(total, *score * other.weight);
      }
      return keep({member.name, total});
    });
  }

  template <class Keep>
  void subtract(Keep keep) {
    // Inputs much smaller than the first are pooled, so that many of them cost one look-up.
    absl::flat_hash_set<std::string_view, BytesHash> pooled;
    std::vector<const Input*> large;
    for (Input& other : std::span(inputs_).subspan(1)) {
      if (other.size() * 2 > inputs_[0].size()) {
        large.push_back(&other);
        continue;
      }
      other.walk([&](const Scored& member) {
        pooled.insert(member.name);
        return true;
      });
    }
    inputs_[0].walk([&](const Scored& member) {
      const auto has_it = [&](const Input* other) {
        return other->score_of(member.name).has_value();
      };
      return pooled.contains(member.name) || std::ranges::any_of(large, has_it) || keep(member);
    });
  }

  Operation operation_;
  std::vector<Input> inputs_;
  Aggregate aggregate_ = Aggregate::sum;
  bool with_scores_ = false;
  /// Zero is no limit.
  std::size_t limit_ = 0;
};

template <Operation operation>
void reply_with(Call& call) {
  Combination combination(call, operation, Combination::Outcome::reply);
  const std::vector<Scored> members = combination.members();
  std::ranges::for_each(members,
                        ScoredReply(call.reply, members.size(), combination.with_scores()));
}

template <Operation operation, Event event>
void store_as(Call& call) {
  Combination combination(call, operation, Combination::Outcome::store);
  store_members(call, combination.members(), event);
}

void zintercard(Call& call) {
  Combination combination(call, Operation::intersect, Combination::Outcome::count);
  call.reply.integer(combination.size_of_intersection());
}

constexpr Command commands[] = {
    {"zunion", reply_with<Operation::unite>, at_least(3), counted_keys(1), reads,
     "Return the members of any of the sets, with their scores combined.", no_negative_zero},
    {"zinter", reply_with<Operation::intersect>, at_least(3), counted_keys(1), reads,
     "Return the members of all of the sets, with their scores combined.", no_negative_zero},
    {"zdiff", reply_with<Operation::subtract>, at_least(3), counted_keys(1), reads,
     "Return the members of the first set that are in none of the others."},
    {"zunionstore", store_as<Operation::unite, Event::zunionstore>, at_least(4),
     key_then_counted_keys, amplifies, "Store the result of ZUNION under a key.", no_negative_zero},
    {"zinterstore", store_as<Operation::intersect, Event::zinterstore>, at_least(4),
     key_then_counted_keys, amplifies, "Store the result of ZINTER under a key.", no_negative_zero},
    {"zdiffstore", store_as<Operation::subtract, Event::zdiffstore>, at_least(4),
     key_then_counted_keys, amplifies, "Store the result of ZDIFF under a key."},
    {"zintercard", zintercard, at_least(3), counted_keys(1), reads,
     "Count the members of all of the sets, up to a limit."},
};

}  // namespace

extern const Family sorted_set_algebra_family{"sorted-set", commands};

}  // namespace mayfly::store
