#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "store/events.h"
#include "store/glob.h"

namespace mayfly::store {

/// Sorts patterns into numbered bins, and finds the few bins whose patterns could match a text.
///
/// It is a compressed trie of the patterns' literal beginnings. Below each hangs a trie of their
/// literal endings, read backwards, whose nodes are the bins.
class PatternTrie {
 public:
  /// Returns the pattern's bin, which is the same each time.
  std::size_t add(std::string_view pattern, EventSet events);
  bool wants(Event event) const { return nodes_.front().events.has(event); }

  /// Given an event, leaves out the bins in which nothing wants it.
  template <class Visit>
  void for_each_bin(std::optional<Event> event, std::string_view text, Visit visit) const {
    walk(0, event, text.data(), text.data() + text.size(), [&](std::size_t beginning) {
      const std::size_t endings = nodes_[beginning].endings;
      if (endings != 0) walk(endings, event, text.rbegin(), text.rend(), visit);
    });
  }

 private:
  struct Node {
    /// Of all the patterns here and below.
    EventSet events;
    /// The bytes that lead here from the parent.
    std::string label;
    /// Of each child's label.
    std::string first_bytes;
    std::vector<std::size_t> children;
    /// The root of a trie of endings, or zero.
    std::size_t endings = 0;
  };

  template <class Bytes, class Visit>
  void walk(std::size_t node, std::optional<Event> event, Bytes next, Bytes end,
            Visit visit) const {
    while (!event || nodes_[node].events.has(*event)) {
      visit(node);
      if (next == end) return;
      // Few children is the rule, where a loop beats a call to memchr.
      const std::string& firsts = nodes_[node].first_bytes;
      const auto child = std::ranges::find(firsts, *next);
      if (child == firsts.end()) return;
      node = nodes_[node].children[static_cast<std::size_t>(child - firsts.begin())];
      const std::string& label = nodes_[node].label;
      if (end - next < std::ssize(label) ||
          !std::equal(label.data(), label.data() + label.size(), next))
        return;
      next += std::ssize(label);
    }
  }
  std::size_t extend(std::size_t from, std::string_view path, EventSet events);
  /// Returns a new parent for `node`, which takes so many bytes from the start of its label.
  std::size_t split(std::size_t node, std::size_t taken);

  std::vector<Node> nodes_ = std::vector<Node>(1);
};

/// Finds the items whose patterns match a text, without trying most of the others.
/// It owns neither the items nor their patterns, and both must stay where they are.
template <class Item>
class PatternIndex {
 public:
  void add(Item& item, std::string_view pattern, EventSet events = {}) {
    bin_of(pattern, events).push_back({&item, pattern, events, longest_literal(pattern)});
    ++size_;
  }
  void remove(const Item& item, std::string_view pattern) {
    std::erase_if(bin_of(pattern, {}), [&](const Filed& filed) { return filed.item == &item; });
    if (++removed_ > --size_) rebuild();
  }

  /// May stay true for a while after a removal.
  bool wants(Event event) const { return trie_.wants(event); }

  /// Given an event, visits only the items that want it.
  template <class Visit>
  void for_each_match(std::optional<Event> event, std::string_view text, Visit visit) const {
    trie_.for_each_bin(event, text, [&](std::size_t bin) {
      if (bin >= bins_.size()) return;
      for (const Filed& filed : bins_[bin]) {
        if (event && !filed.events.has(*event)) continue;
        if (!text.contains(filed.literal)) continue;
        if (glob_matches(filed.pattern, text)) visit(*filed.item);
      }
    });
  }

 private:
  struct Filed {
    Item* item;
    std::string_view pattern;
    EventSet events;
    /// Searching for it is a quick way to rule out the patterns that share a bin.
    std::string_view literal;
  };

  std::vector<Filed>& bin_of(std::string_view pattern, EventSet events) {
    const std::size_t bin = trie_.add(pattern, events);
    if (bin >= bins_.size()) bins_.resize(bin + 1);
    return bins_[bin];
  }
  /// The trie only grows, so it is made anew once half of it is unused.
  void rebuild() {
    PatternIndex fresh;
    for (const auto& bin : bins_) {
      for (const Filed& filed : bin) fresh.add(*filed.item, filed.pattern, filed.events);
    }
    *this = std::move(fresh);
  }

  PatternTrie trie_;
  std::vector<std::vector<Filed>> bins_;
  std::size_t size_ = 0;
  std::size_t removed_ = 0;
};

}  // namespace mayfly::store
