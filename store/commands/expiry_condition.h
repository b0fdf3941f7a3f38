#pragma once

#include "store/arguments.h"
#include "store/excerpt.h"

namespace mayfly::store {

/// The NX, XX, GT and LT options of EXPIRE and HEXPIRE.
struct ExpiryCondition {
  static ExpiryCondition parse(Args words) {
    ExpiryCondition condition;
    for (const std::string_view word : words) {
      if (!condition.add(word)) refuse("ERR Unsupported option " + std::string(excerpt(word)));
    }
    condition.refuse_if_contradictory();
    return condition;
  }

  /// Returns false if `word` is none of the four.
  bool add(std::string_view word) {
    if (is_word(word, "nx")) return nx = true;
    if (is_word(word, "xx")) return xx = true;
    if (is_word(word, "gt")) return gt = true;
    if (is_word(word, "lt")) return lt = true;
    return false;
  }

  void refuse_if_contradictory() const {
    if (nx && (xx || gt || lt)) {
      refuse("ERR NX and XX, GT or LT options at the same time are not compatible");
    }
    if (gt && lt) refuse("ERR GT and LT options at the same time are not compatible");
  }

  /// `current` is `never` for a key or field that has no deadline.
  bool allows(Instant current, Instant proposed) const {
    return (!nx || current == never) && (!xx || current != never) && (!gt || proposed > current) &&
           (!lt || proposed < current);
  }

  bool nx = false;
  bool xx = false;
  bool gt = false;
  bool lt = false;
};

/// A deadline as TTL, HTTL and their kin reply with it. Seconds are rounded to the nearest.
inline std::int64_t in_form(Instant deadline, TimeForm form, Instant now) {
  const bool relative = form == TimeForm::ex || form == TimeForm::px;
  const bool seconds = form == TimeForm::ex || form == TimeForm::exat;
  const std::int64_t millis = unix_millis(deadline) - (relative ? unix_millis(now) : 0);
  return seconds ? millis / 1000 + (millis % 1000 >= 500 ? 1 : 0) : millis;
}

}  // namespace mayfly::store
