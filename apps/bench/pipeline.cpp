#include "pipeline.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "resp/reader.h"

namespace mayfly::bench {
namespace {

constexpr auto four_digits = [] {
  std::array<std::array<char, 4>, 10'000> table{};
  for (std::size_t number = 0; number < table.size(); ++number) {
    for (std::size_t rest = number, place = 4; place-- > 0; rest /= 10) {
      table[number][place] = static_cast<char>('0' + rest % 10);
    }
  }
  return table;
}();

/// With a range that 8 digits cover, any before those stay zeros.
void put_digits(char* end, std::uint64_t value, std::uint64_t range) {
  if (range > 100'000'000) std::memcpy(end - 12, &four_digits[value / 100'000'000], 4);
  std::memcpy(end - 8, &four_digits[value / 10'000 % 10'000], 4);
  std::memcpy(end - 4, &four_digits[value % 10'000], 4);
}

bool matches(std::string_view got, const char* wanted, const char* mask) {
  char difference = 0;
  for (std::size_t at = 0; at < got.size(); ++at) {
    difference = static_cast<char>(difference | ((got[at] ^ wanted[at]) & mask[at]));
  }
  return difference == 0;
}

[[noreturn]] void wrong_reply(std::string_view wanted, std::string_view got) {
  const auto shown = [](std::string_view bytes) {
    return absl::CEscape(std::string(bytes.substr(0, 200)));
  };
  throw std::runtime_error(fmt::format("expected \"{}\", got \"{}\"", shown(wanted), shown(got)));
}

}  // namespace

Pipeline::Pipeline(const Operation& operation, std::size_t depth) : operation_(operation) {
  for (std::size_t copy = 0; copy < depth; ++copy) {
    requests_ += operation.request;
    replies_ += operation.replies;
  }
}

std::string_view Pipeline::prepare(std::uint64_t first, std::size_t count) {
  std::uint64_t seed = 0;
  for (const Placeholder& placeholder : operation_.placeholders) {
    char* request = requests_.data();
    char* reply = replies_.data();
    ++seed;
    for (std::uint64_t index = first; index < first + count; ++index) {
      const auto value = placeholder.value(index, XXH3_64bits_withSeed(&index, sizeof index, seed));
      for (const std::size_t place : placeholder.in_request)
        put_digits(request + place, value, placeholder.range);
      for (const std::size_t place : placeholder.in_replies)
        put_digits(reply + place, value, placeholder.range);
      request += operation_.request.size();
      reply += operation_.replies.size();
    }
  }
  unanswered_ = count;
  in_replies_ = 0;
  return {requests_.data(), count * operation_.request.size()};
}

bool Pipeline::check(resp::Buffer& input) {
  std::string_view rest = input.view();
  while (unanswered_ > 0 && check_reply(rest)) {
    in_replies_ += operation_.expected[step_].size;
    in_mask_ += operation_.expected[step_].size;
    if (++step_ == operation_.expected.size()) {
      step_ = in_mask_ = 0;
      --unanswered_;
    }
  }
  if (unanswered_ == 0 && !rest.empty()) wrong_reply("", rest);
  input.consume(input.size() - rest.size());
  return unanswered_ == 0;
}

inline bool Pipeline::check_reply(std::string_view& input) {
  if (tokens_to_skip_ == 0) {
    const auto [size, whole] = operation_.expected[step_];
    const char* const wanted = replies_.data() + in_replies_;
    if (!matches(input.substr(0, size), wanted, operation_.mask.data() + in_mask_)) {
      wrong_reply({wanted, size}, input);
    }
    if (input.size() < size) return false;
    if (whole) {
      input.remove_prefix(size);
      return true;
    }
    tokens_to_skip_ = 1;
  }
  while (tokens_to_skip_ > 0) {
    const auto token = resp::read_token(input);
    if (!token) return false;
    if (token->type == resp::Type::error && replies_[in_replies_] != '-') {
      wrong_reply("no error", token->text);
    }
    tokens_to_skip_ += token->children() - 1;
  }
  return true;
}

}  // namespace mayfly::bench
