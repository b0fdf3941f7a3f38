#pragma once

#include <map>

#include "resp/reader.h"
#include "tests/support/rig.h"

namespace mayfly::test {

/// A stream entry's fields by name, and its ID under "id".
using FeedEntry = std::map<std::string, std::string>;

/// Decodes the reply to XRANGE.
inline std::vector<FeedEntry> feed_entries(const resp::Reply& range) {
  if (range.type != resp::Type::array) throw std::runtime_error("no entries: " + range.text);
  std::vector<FeedEntry> entries;
  for (const resp::Reply& each : range.elements) {
    FeedEntry& entry = entries.emplace_back(FeedEntry{{"id", each.elements.at(0).text}});
    const auto& fields = each.elements.at(1).elements;
    for (std::size_t i = 0; i < fields.size(); i += 2) entry[fields[i].text] = fields[i + 1].text;
  }
  return entries;
}

inline std::vector<FeedEntry> feed_entries(std::string_view reply) {
  return feed_entries(resp::read_reply(reply).value());
}

/// For each entry, those of the named fields that it has, with spaces between.
inline Words feed_lines(std::string_view reply, const Words& names) {
  Words lines;
  for (const FeedEntry& entry : feed_entries(reply)) {
    std::string& line = lines.emplace_back();
    for (const std::string& name : names) {
      if (entry.contains(name)) line += (line.empty() ? "" : " ") + entry.at(name);
    }
  }
  return lines;
}

}  // namespace mayfly::test
