#include "store/pattern_index.h"

namespace mayfly::store {
namespace {

std::string_view literal_beginning(std::string_view pattern) {
  return pattern.substr(0, pattern.find_first_of("*?[\\"));
}

std::string reversed_literal_ending(std::string_view pattern) {
  // What follows a bracket or a backslash may belong to it.
  if (pattern.find_first_of("[\\") != std::string_view::npos) return {};
  const std::string_view ending = pattern.substr(pattern.find_last_of("*?") + 1);
  return {ending.rbegin(), ending.rend()};
}

}  // namespace

std::size_t PatternTrie::add(std::string_view pattern, EventSet events) {
  const std::size_t beginning = extend(0, literal_beginning(pattern), events);
  if (nodes_[beginning].endings == 0) {
    nodes_[beginning].endings = nodes_.size();
    nodes_.emplace_back();
  }
  return extend(nodes_[beginning].endings, reversed_literal_ending(pattern), events);
}

std::size_t PatternTrie::extend(std::size_t from, std::string_view path, EventSet events) {
  std::size_t node = from;
  nodes_[node].events.add(events);
  while (!path.empty()) {
    if (!nodes_[node].first_bytes.contains(path[0])) {
      nodes_[node].first_bytes += path[0];
      nodes_[node].children.push_back(nodes_.size());
      nodes_.emplace_back().label = path;
    }
    const std::size_t parent = node;
    const std::size_t branch = nodes_[parent].first_bytes.find(path[0]);
    node = nodes_[parent].children[branch];
    const std::string& label = nodes_[node].label;
    const auto shared =
        static_cast<std::size_t>(std::ranges::mismatch(label, path).in1 - label.begin());
    if (shared < label.size()) node = split(node, shared);
    nodes_[parent].children[branch] = node;
    nodes_[node].events.add(events);
    path.remove_prefix(shared);
  }
  return node;
}

std::size_t PatternTrie::split(std::size_t node, std::size_t taken) {
  Node& lower = nodes_[node];
  Node upper{lower.events, lower.label.substr(0, taken), lower.label.substr(taken, 1), {node}};
  lower.label.erase(0, taken);
  nodes_.push_back(std::move(upper));
  return nodes_.size() - 1;
}

}  // namespace mayfly::store
