#include "net/gateway/backlog.h"

#include "resp/reader.h"

namespace mayfly::net {

bool Backlog::open(std::uint64_t id, std::optional<std::string> channel_pattern) {
  return lines_.try_emplace(id, Line{std::move(channel_pattern)}).second;
}

std::optional<std::string> Backlog::close(std::uint64_t id) {
  auto line = lines_.extract(id);
  if (line.empty()) return std::nullopt;
  bytes_ -= line.mapped().bytes;
  return std::move(line.mapped().channel_pattern);
}

bool Backlog::listens_to(std::string_view channel_pattern) const {
  return std::ranges::any_of(
      lines_, [&](const auto& entry) { return entry.second.channel_pattern == channel_pattern; });
}

void Backlog::grant(std::uint64_t id, std::uint32_t deliveries) {
  const auto found = lines_.find(id);
  if (found == lines_.end()) return;
  std::uint32_t& credit = found->second.credit;
  credit += std::min(deliveries, wire::most_credit - credit);
}

void Backlog::add(std::string_view push, std::size_t limit) {
  std::string_view rest = push;
  resp::read_token(rest);
  const resp::Token kind = resp::read_token(rest).value();
  const resp::Token subject = resp::read_token(rest).value();
  if (kind.text == "event") {
    const auto found = lines_.find(static_cast<std::uint64_t>(subject.number));
    if (found != lines_.end()) append(found->first, found->second, push, limit);
    return;
  }
  for (auto& [id, line] : lines_) {
    if (line.channel_pattern == subject.text) append(id, line, push, limit);
  }
}

void Backlog::append(std::uint64_t id, Line& line, std::string_view push, std::size_t limit) {
  constexpr std::size_t full_delivery = std::size_t{32} << 10;
  const bool fits =
      bytes_ + push.size() <= limit || line.bytes + push.size() <= limit / lines_.size();
  // A delivery's count of missed pushes comes before its content.
  const std::size_t most_before = fits ? full_delivery : 0;
  if (line.waiting.empty() || line.waiting.back().packed.size() > most_before) {
    if (!line.waiting.empty()) line.waiting.back().packed.shrink_to_fit();
    line.waiting.push_back({id});
  }
  if (!fits) {
    ++line.waiting.back().missed;
    return;
  }
  line.waiting.back().packed += push;
  line.bytes += push.size();
  bytes_ += push.size();
}

std::optional<wire::Delivery> Backlog::take() {
  // In turn, so that a busy subscription cannot starve the others.
  auto next = lines_.upper_bound(last_served_);
  for (std::size_t left = lines_.size(); left > 0; --left, ++next) {
    if (next == lines_.end()) next = lines_.begin();
    Line& line = next->second;
    if (line.credit == 0 || line.waiting.empty()) continue;
    wire::Delivery delivery = std::move(line.waiting.front());
    line.waiting.pop_front();
    --line.credit;
    line.bytes -= delivery.packed.size();
    bytes_ -= delivery.packed.size();
    last_served_ = next->first;
    return delivery;
  }
  return std::nullopt;
}

}  // namespace mayfly::net
