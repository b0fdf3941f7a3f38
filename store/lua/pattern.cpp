#include "store/lua/pattern.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "store/lua/context.h"

namespace mayfly::store::lua {
namespace {

using Byte = unsigned char;

/// `name` follows a `%`. One that names no class stands for itself.
bool in_class(Byte name, Byte c) {
  const bool wanted = !absl::ascii_isupper(name);
  switch (absl::ascii_tolower(name)) {
    case 'a': return absl::ascii_isalpha(c) == wanted;
    case 'c': return absl::ascii_iscntrl(c) == wanted;
    case 'd': return absl::ascii_isdigit(c) == wanted;
    case 'l': return absl::ascii_islower(c) == wanted;
    case 'p': return absl::ascii_ispunct(c) == wanted;
    case 's': return absl::ascii_isspace(c) == wanted;
    case 'u': return absl::ascii_isupper(c) == wanted;
    case 'w': return absl::ascii_isalnum(c) == wanted;
    case 'x': return absl::ascii_isxdigit(c) == wanted;
    case 'z': return (c == 0) == wanted;
    default: return name == c;
  }
}

Byte byte_at(const char* at) { return static_cast<Byte>(*at); }

/// The set is what stands between the brackets.
bool in_set(const char* at, const char* end, Byte c) {
  const bool wanted = *at != '^';
  if (!wanted) ++at;
  while (at < end) {
    const bool range = at[1] == '-' && end - at > 2;
    if (*at == '%') {
      if (in_class(byte_at(at + 1), c)) return wanted;
      at += 2;
    } else {
      if (c >= byte_at(at) && c <= byte_at(range ? at + 2 : at)) return wanted;
      at += range ? 3 : 1;
    }
  }
  return !wanted;
}

}  // namespace

Matcher::Matcher(lua_State* lua, std::string_view text, const char* pattern)
    : lua_(lua), watchdog_(run_of(lua).watchdog), text_(text), pattern_(pattern) {}

void Matcher::take_anchor() {
  anchored_ = *pattern_ == '^';
  if (anchored_) ++pattern_;
}

std::optional<std::string_view> Matcher::search(std::size_t start) {
  for (; start <= text_.size(); ++start) {
    count_ = 0;
    const char* const at = text_.data() + start;
    if (const char* const end = match(at, pattern_, 0)) return found_ = {at, end};
    if (anchored_) break;
  }
  return std::nullopt;
}

void Matcher::push_capture(int index) const {
  if (index == 0 && count_ == 0) return push(lua_, found_);
  if (index >= count_) raise(lua_, "invalid capture index");
  switch (const Capture& capture = captures_[index]; capture.state) {
    case Capture::State::open: raise(lua_, "unfinished capture");
    case Capture::State::closed: return push(lua_, {capture.begin, capture.end});
    case Capture::State::position: return lua_pushinteger(lua_, capture.begin - text_.data() + 1);
  }
}

int Matcher::push_captures() const {
  const int count = std::max(count_, 1);
  luaL_checkstack(lua_, count, "too many captures");
  for (int index = 0; index < count; ++index) push_capture(index);
  return count;
}

const char* Matcher::match(const char* at, const char* item, int depth) {
  if (depth > deepest) raise(lua_, "pattern too complex");
  while (at != nullptr && *item != '\0') {
    spend(1);
    if (*item == '(') return open_capture(at, item, depth);
    if (*item == ')') return close_capture(at, item, depth);
    if (*item == '$' && item[1] == '\0') return at == text_.end() ? at : nullptr;

    const char escaped = *item == '%' ? item[1] : '\0';
    if (escaped == 'b') {
      at = take_balanced(at, item);
      item += 4;
    } else if (escaped == 'f') {
      const char* const set = item + 2;
      if (*set != '[') raise(lua_, "missing '[' after '%f' in pattern");
      item = end_of(set);
      const char before = at == text_.begin() ? '\0' : at[-1];
      const char after = at == text_.end() ? '\0' : *at;
      if (accepts(set, item, before) || !accepts(set, item, after)) return nullptr;
    } else if (escaped >= '0' && escaped <= '9') {
      at = take_copy(at, escaped - '1');
      item += 2;
    } else if (const char* const end = end_of(item); *end == '?') {
      const char* const with =
          accepts_at(item, end, at) ? match(at + 1, end + 1, depth + 1) : nullptr;
      if (with != nullptr) return with;
      item = end + 1;
    } else if (*end == '*' || *end == '+' || *end == '-') {
      return match_repeated(at, item, end, depth);
    } else {
      at = accepts_at(item, end, at) ? at + 1 : nullptr;
      item = end;
    }
  }
  return at;
}

const char* Matcher::match_repeated(const char* at, const char* item, const char* quantifier,
                                    int depth) {
  if (*quantifier == '-') {
    for (;; ++at) {
      if (const char* const end = match(at, quantifier + 1, depth + 1)) return end;
      if (!accepts_at(item, quantifier, at)) return nullptr;
    }
  }
  std::ptrdiff_t taken = 0;
  while (accepts_at(item, quantifier, at + taken)) ++taken;
  for (const int least = *quantifier == '+' ? 1 : 0; taken >= least; --taken) {
    if (const char* const end = match(at + taken, quantifier + 1, depth + 1)) return end;
  }
  return nullptr;
}

const char* Matcher::open_capture(const char* at, const char* item, int depth) {
  if (count_ == LUA_MAXCAPTURES) raise(lua_, "too many captures");
  const bool position = item[1] == ')';
  captures_[count_++] = {position ? Capture::State::position : Capture::State::open, at, at};
  const char* const end = match(at, item + (position ? 2 : 1), depth + 1);
  if (end == nullptr) --count_;
  return end;
}

const char* Matcher::close_capture(const char* at, const char* item, int depth) {
  int index = count_ - 1;
  while (index >= 0 && captures_[index].state != Capture::State::open) --index;
  if (index < 0) raise(lua_, "invalid pattern capture");
  Capture& capture = captures_[index];
  capture = {Capture::State::closed, capture.begin, at};
  const char* const end = match(at, item + 1, depth + 1);
  if (end == nullptr) capture.state = Capture::State::open;
  return end;
}

const char* Matcher::take_balanced(const char* at, const char* item) {
  if (item[2] == '\0' || item[3] == '\0') raise(lua_, "unbalanced pattern");
  if (at == text_.end() || *at != item[2]) return nullptr;
  for (std::size_t open = 1; ++at != text_.end(); spend(1)) {
    if (*at == item[3]) {
      if (--open == 0) return at + 1;
    } else if (*at == item[2]) {
      ++open;
    }
  }
  return nullptr;
}

const char* Matcher::take_copy(const char* at, int index) {
  if (index < 0 || index >= count_ || captures_[index].state == Capture::State::open) {
    raise(lua_, "invalid capture index");
  }
  const Capture& capture = captures_[index];
  const std::string_view copy(capture.begin, capture.end);
  spend(std::ssize(copy));
  const bool follows = std::string_view(at, text_.end()).starts_with(copy);
  return follows && capture.state == Capture::State::closed ? at + copy.size() : nullptr;
}

const char* Matcher::end_of(const char* item) {
  if (*item == '%' && item[1] == '\0') raise(lua_, "malformed pattern (ends with '%')");
  if (*item != '[') return item + (*item == '%' ? 2 : 1);
  // The first member may be a closing bracket.
  const char* at = item + (item[1] == '^' ? 2 : 1);
  do {
    if (*at == '\0') raise(lua_, "malformed pattern (missing ']')");
    at += *at == '%' && at[1] != '\0' ? 2 : 1;
  } while (*at != ']');
  spend(at - item);
  return at + 1;
}

bool Matcher::accepts(const char* item, const char* item_end, char c) {
  spend(item_end - item);
  switch (*item) {
    case '.': return true;
    case '%': return in_class(byte_at(item + 1), static_cast<Byte>(c));
    case '[': return in_set(item + 1, item_end - 1, static_cast<Byte>(c));
    default: return *item == c;
  }
}

}  // namespace mayfly::store::lua
