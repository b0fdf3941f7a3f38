#include "apps/server/config/protection.h"

#include <fmt/core.h>

#include <algorithm>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>

#include "store/shared/bind_address.h"

namespace mayfly::config {
namespace {

/// A name that cannot be resolved now might be anything later.
bool is_loopback(const std::string& word) {
  const std::string address = store::BindAddress(word).host;
  asio::io_context io;
  std::error_code error;
  const auto found = asio::ip::tcp::resolver(io).resolve(
      address, "0", asio::ip::tcp::resolver::numeric_service, error);
  return !error && !address.empty() && std::ranges::all_of(found, [](const auto& entry) {
    return entry.endpoint().address().is_loopback();
  });
}

}  // namespace

void protect(store::Settings& settings) {
  if (!settings.protected_mode) return;
  const auto exposed = std::ranges::find_if_not(settings.bind, is_loopback);
  settings.needs_password = exposed != settings.bind.end();
  if (!settings.needs_password || !settings.password.text().empty()) return;
  throw std::runtime_error(fmt::format(
      "bind {} is not a loopback address, and with no password anyone who reaches it could read "
      "and change all data. Set requirepass, requirepass-file or MAYFLY_REQUIREPASS, or pass "
      "--protected-mode no",
      *exposed));
}

}  // namespace mayfly::config
