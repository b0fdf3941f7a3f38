#include "store/arguments.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

namespace mayfly::store {

void refuse(std::string_view text) { throw Refusal(std::string(text)); }
void refuse_syntax() { refuse("ERR syntax error"); }
void refuse_type() { refuse("WRONGTYPE Operation against a key holding the wrong kind of value"); }

void refuse_arity(std::string_view command) {
  refuse(fmt::format("ERR wrong number of arguments for '{}' command", command));
}

std::int64_t to_integer_in(std::string_view text, std::int64_t least, std::int64_t most,
                           std::string_view error) {
  const std::int64_t value = to_integer(text, error.empty() ? not_an_integer : error);
  if (value >= least && value <= most) return value;
  if (!error.empty()) refuse(error);
  refuse(fmt::format("ERR value is out of range, value must between {} and {}", least, most));
}

std::size_t to_count(std::string_view text, std::string_view error) {
  return static_cast<std::size_t>(
      to_integer_in(text, 0, std::numeric_limits<std::int64_t>::max(), error));
}

double to_double(std::string_view text, std::string_view error) {
  const auto value = resp::parse_double(text);
  if (!value) refuse(error);
  return *value;
}

Db to_db(std::string_view text, std::string_view error) {
  const std::int64_t index = to_integer(text, error);
  if (index < INT32_MIN || index > INT32_MAX) to_integer_in(text, INT32_MIN, INT32_MAX);
  if (index < 0 || index >= std::int64_t{database_count}) refuse("ERR DB index is out of range");
  return static_cast<Db>(index);
}

std::optional<TimeForm> time_form_named(std::string_view word) {
  if (is_word(word, "ex")) return TimeForm::ex;
  if (is_word(word, "px")) return TimeForm::px;
  if (is_word(word, "exat")) return TimeForm::exat;
  if (is_word(word, "pxat")) return TimeForm::pxat;
  return std::nullopt;
}

Instant to_deadline(std::string_view amount, TimeForm form, Instant now, std::string_view command,
                    std::int64_t least) {
  const std::int64_t given = to_integer(amount);
  const bool seconds = form == TimeForm::ex || form == TimeForm::exat;
  const bool relative = form == TimeForm::ex || form == TimeForm::px;
  std::int64_t millis = 0;
  if (given < least || __builtin_mul_overflow(given, seconds ? 1000 : 1, &millis) ||
      __builtin_add_overflow(millis, relative ? unix_millis(now) : 0, &millis)) {
    refuse(fmt::format("ERR invalid expire time in '{}' command", command));
  }
  return std::min(Instant(Millis(millis)), never - Millis(1));
}

Instant to_timeout(std::string_view seconds, Instant now) {
  const auto given = resp::parse_long_double(seconds);
  if (!given) refuse("ERR timeout is not a float or out of range");
  const long double millis = std::ceil(*given * 1000);
  if (millis < 0) refuse("ERR timeout is negative");
  if (millis > static_cast<long double>((never - now).count())) {
    refuse("ERR timeout is out of range");
  }
  return millis == 0 ? never : now + Millis(static_cast<std::int64_t>(millis));
}

}  // namespace mayfly::store
