#include "store/shared/persistence.h"

#include <fmt/format.h>

#include <system_error>

namespace mayfly::store {

std::string write_refusal(int failure) {
  return fmt::format("MISCONF Writes are refused because the log cannot be written to disk: {}",
                     std::generic_category().message(failure));
}

std::string unlogged_outcome(int failure) {
  return fmt::format(
      "MISCONF This request made or saw a change that could not be written to disk, and that may "
      "or may not last: {}",
      std::generic_category().message(failure));
}

}  // namespace mayfly::store
