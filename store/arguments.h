#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include "resp/numbers.h"
#include "store/basics.h"

/// Reading a command's arguments, and refusing bad ones in Valkey's words.
namespace mayfly::store {

/// Ends a command with an error reply, which replaces whatever it had replied so far.
/// A command checks everything before its first change, so nothing is half done.
struct Refusal : std::exception {
  explicit Refusal(std::string reply) : text(std::move(reply)) {}
  const char* what() const noexcept override { return text.c_str(); }

  std::string text;
};

/// `text` starts with the error's code, as in "ERR no such key".
[[noreturn]] void refuse(std::string_view text);
[[noreturn]] void refuse_syntax();
[[noreturn]] void refuse_arity(std::string_view command);
[[noreturn]] void refuse_type();

/// Whether `text` is `word`, which is given in lower case, in any letter case.
constexpr bool is_word(std::string_view text, std::string_view word) {
  if (text.size() != word.size()) return false;
  for (std::size_t i = 0; i < word.size(); ++i) {
    const bool upper = text[i] >= 'A' && text[i] <= 'Z';
    if ((upper ? text[i] + ('a' - 'A') : text[i]) != word[i]) return false;
  }
  return true;
}

inline constexpr std::string_view not_an_integer = "ERR value is not an integer or out of range";
inline constexpr std::string_view not_a_float = "ERR value is not a valid float";

inline std::int64_t to_integer(std::string_view text, std::string_view error = not_an_integer) {
  const auto value = resp::parse_integer(text);
  if (!value) refuse(error);
  return *value;
}
/// With no `error` given, the reply says whether it was no integer or which range it missed.
std::int64_t to_integer_in(std::string_view text, std::int64_t least, std::int64_t most,
                           std::string_view error = {});
/// Zero or more.
std::size_t to_count(std::string_view text,
                     std::string_view error = "ERR value is out of range, must be positive");
double to_double(std::string_view text, std::string_view error = not_a_float);
Db to_db(std::string_view text, std::string_view error = not_an_integer);

/// The four ways to give a deadline, named as SET's options are.
enum class TimeForm : std::uint8_t { ex, px, exat, pxat };
std::optional<TimeForm> time_form_named(std::string_view word);

/// The result may lie in the past, but is never `never`. Refuses an amount below `least` or one
/// that overflows, naming `command`.
Instant to_deadline(std::string_view amount, TimeForm form, Instant now, std::string_view command,
                    std::int64_t least);

/// When a blocking command gives up, from its timeout in fractional seconds. Zero is `never`.
Instant to_timeout(std::string_view seconds, Instant now);

/// Walks the options that follow a command's fixed arguments.
class Options {
 public:
  Options(Args args, std::size_t first) : rest_(args.subspan(first)) {}

  bool done() const { return rest_.empty(); }
  Args rest() const { return rest_; }

  /// Takes the next argument if it is `word` and at least `values` more follow it.
  bool take(std::string_view word, std::size_t values = 0) {
    if (rest_.size() <= values || !is_word(rest_[0], word)) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  /// It is a syntax error if there is none.
  std::string_view next() {
    if (done()) refuse_syntax();
    const std::string_view argument = rest_[0];
    rest_ = rest_.subspan(1);
    return argument;
  }

 private:
  Args rest_;
};

}  // namespace mayfly::store
