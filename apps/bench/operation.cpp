#include "operation.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "resp/numbers.h"
#include "resp/reader.h"
#include "resp/words.h"

namespace mayfly::bench {
namespace {

struct Mention {
  std::size_t begin;
  std::size_t end;
  std::string_view name;
  std::uint64_t range;
  std::size_t digits;
};

/// Other text in braces, such as a hash tag or a Lua table, is left as it is.
std::optional<Mention> first_placeholder(std::string_view text) {
  for (auto open = text.find('{'); open != text.npos; open = text.find('{', open + 1)) {
    const auto colon = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", open + 1);
    const auto close = text.find('}', colon);
    if (close == text.npos || text[colon] != ':') continue;
    std::string_view number = text.substr(colon + 1, close - colon - 1);
    const bool is_short = number.ends_with(":8");
    if (is_short) number.remove_suffix(2);
    const auto range = resp::parse_integer(number);
    if (!range) continue;
    const std::int64_t largest_range = is_short ? 100'000'000 : 1'000'000'000'000;
    if (*range < 1 || *range > largest_range) {
      throw std::invalid_argument(fmt::format("a range must be from 1 to {}", largest_range));
    }
    return Mention{open, close + 1, text.substr(open + 1, colon - open - 1),
                   static_cast<std::uint64_t>(*range), is_short ? 8U : 12U};
  }
  return std::nullopt;
}

/// `{bytes:N}` becomes N letters, since a long value does not fit on a command line.
std::string with_filler(std::string_view text) {
  constexpr std::uint64_t most_filler = std::uint64_t{1} << 30;
  std::string filled;
  while (const auto mention = first_placeholder(text)) {
    const bool is_filler = mention->name == "bytes";
    if (is_filler && mention->range > most_filler) {
      throw std::invalid_argument(fmt::format("a filler may have {} bytes at most", most_filler));
    }
    filled += text.substr(0, is_filler ? mention->begin : mention->end);
    if (is_filler) filled.append(mention->range, 'v');
    text.remove_prefix(mention->end);
  }
  return filled.append(text);
}

std::size_t expanded_size(std::string_view text) {
  const auto mention = first_placeholder(text);
  if (!mention) return text.size();
  return mention->begin + mention->digits + expanded_size(text.substr(mention->end));
}

}  // namespace

Operation::Operation(std::span<const std::string> steps) {
  if (steps.empty() || steps.size() % 2 != 0) {
    throw std::invalid_argument("each command must be followed by the reply that it should get");
  }
  for (std::size_t step = 0; step < steps.size(); step += 2) {
    add_command(with_filler(steps[step]));
    add_reply(with_filler(steps[step + 1]));
  }
}

void Operation::add_command(std::string line) {
  std::vector<std::string_view> words;
  if (!resp::split_words(line, words) || words.empty()) {
    throw std::invalid_argument("a command is empty or has unbalanced quotes");
  }
  request += fmt::format("*{}\r\n", words.size());
  for (const std::string_view word : words) {
    request += fmt::format("${}\r\n", expanded_size(word));
    append(word, request, &Placeholder::in_request);
    request += "\r\n";
  }
}

void Operation::add_reply(const std::string& escaped) {
  const auto refusal = [&] {
    return std::invalid_argument(fmt::format("'{}' is not a reply or the start of one", escaped));
  };
  std::string text;
  if (!absl::CUnescape(escaped, &text) || text.empty()) throw refusal();
  const std::size_t begin = replies.size();
  append(text, replies, &Placeholder::in_replies);

  std::string_view reply = std::string_view(replies).substr(begin);
  for (const char byte : reply) mask += byte == '?' ? '\0' : '\xff';
  expected.push_back({.size = reply.size()});
  try {
    expected.back().whole = resp::skip_reply(reply).has_value();
  } catch (const resp::ProtocolError&) {
    throw refusal();
  }
  if (expected.back().whole && !reply.empty()) throw refusal();
}

void Operation::append(std::string_view text, std::string& out, Places places) {
  while (const auto mention = first_placeholder(text)) {
    out += text.substr(0, mention->begin);
    out.append(mention->digits, '0');
    (placeholder(mention->name, mention->range).*places).push_back(out.size());
    text.remove_prefix(mention->end);
  }
  out += text;
}

Placeholder& Operation::placeholder(std::string_view name, std::uint64_t range) {
  const auto known = std::ranges::find_if(
      placeholders, [&](const auto& other) { return other.name == name && other.range == range; });
  if (known != placeholders.end()) return *known;
  Placeholder added{.name = std::string(name), .range = range};
  if (name == "n") added.order = Placeholder::Order::counting;
  if (name == "each") added.order = Placeholder::Order::scattered;
  if (name == "zipf") added.order = Placeholder::Order::skewed;
  return placeholders.emplace_back(std::move(added));
}

}  // namespace mayfly::bench
