#include "net/http/health.h"

#include <fmt/format.h>

#include <system_error>

#include "store/store.h"

namespace mayfly::net::http {

std::optional<std::string> ailment_of(const store::Store& store) {
  const store::Persistence& persistence = store.persistence;
  if (persistence.loading) return fmt::format("loading: {:.0f}%", persistence.loaded_share * 100);
  if (const int failure = persistence.failure) {
    return "writes cannot be made durable: " + std::generic_category().message(failure);
  }
  return std::nullopt;
}

}  // namespace mayfly::net::http
