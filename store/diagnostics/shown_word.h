#pragma once

#include "store/command.h"

namespace mayfly::store {

/// A word of a call, as MONITOR and SLOWLOG may show it.
inline std::string_view shown_word(const Command& command, Args args, std::size_t index) {
  if (!command.is(secret)) return args[index];
  const std::size_t name_words = command.name.contains('|') ? 2 : 1;
  return index < name_words ? args[index] : "(redacted)";
}

}  // namespace mayfly::store
