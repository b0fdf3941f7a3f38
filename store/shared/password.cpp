#include "store/shared/password.h"

#include <arpa/inet.h>
#include <openssl/sha.h>

#include <algorithm>

#include "store/hashing.h"

namespace mayfly::store {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t free_failures = 4;
constexpr std::uint64_t most_counted = 16;
constexpr std::chrono::milliseconds first_delay = 50ms;
constexpr std::int64_t remembered_seconds = 60;

using Digest = std::array<std::uint64_t, 4>;

Digest digest_of(std::string_view text) {
  Digest digest{};
  static_assert(sizeof digest == SHA256_DIGEST_LENGTH);
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

std::int64_t second_of(Password::Time time) { return time.time_since_epoch() / 1s; }

std::uint64_t recent_failures(std::uint64_t record, Password::Time now) {
  const auto last = static_cast<std::int64_t>(record >> 8);
  return second_of(now) - last > remembered_seconds ? 0 : record & 0xFF;
}

std::string host_of(std::string_view address) {
  if (address.starts_with('[')) {
    address.remove_prefix(1);
  } else if (address.find(':') == address.rfind(':')) {
    address = address.substr(0, address.find(':'));
  }
  return std::string(address.substr(0, address.find_first_of("%]")));
}

}  // namespace

Origin origin_of(std::string_view address) {
  const std::string host = host_of(address);
  in6_addr binary{};
  const std::string_view bytes(reinterpret_cast<const char*>(&binary), sizeof binary);
  if (inet_pton(AF_INET, host.c_str(), &binary) == 1) return Origin{hash_of(bytes.substr(0, 4))};
  if (inet_pton(AF_INET6, host.c_str(), &binary) != 1) return {};
  // One machine commonly has a whole /64 to choose from.
  return Origin{hash_of(IN6_IS_ADDR_V4MAPPED(&binary) ? bytes.substr(12) : bytes.substr(0, 8))};
}

void Password::set(std::string_view text) {
  text_ = text;
  if (!text.empty()) {
    const Digest digest = digest_of(text);
    std::ranges::copy(digest, digest_.begin());
  }
  is_set_ = !text.empty();
}

bool Password::matches(std::string_view guess) const {
  if (!is_set()) return false;
  const Digest digest = digest_of(guess);
  std::uint64_t difference = 0;
  for (std::size_t i = 0; i < digest.size(); ++i) difference |= digest[i] ^ digest_[i];
  return difference == 0;
}

std::chrono::milliseconds Password::delay(Origin origin, Time now) const {
  const std::uint64_t failures =
      recent_failures(failures_[static_cast<std::size_t>(origin) % places], now);
  if (failures <= free_failures) return {};
  return std::min(first_delay * (1 << (failures - free_failures - 1)), longest_delay);
}

bool Password::check(std::string_view guess, Origin origin, Time now) {
  // Success clears nothing, or a real user would wipe the slate of a guesser at the same address.
  if (matches(guess)) return true;
  auto& place = failures_[static_cast<std::size_t>(origin) % places];
  const auto second = static_cast<std::uint64_t>(second_of(now));
  std::uint64_t record = place;
  while (!place.compare_exchange_weak(
      record, second << 8 | std::min(recent_failures(record, now) + 1, most_counted))) {
  }
  return false;
}

}  // namespace mayfly::store
