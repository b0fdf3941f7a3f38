#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace mayfly::store {

class Record;

/// A record's address in six bytes. Linux hands out no longer address unless asked to.
class RecordAddress {
 public:
  RecordAddress() = default;
  explicit RecordAddress(const Record* record) {
    const auto address = reinterpret_cast<std::uintptr_t>(record);
    std::memcpy(bytes_.data(), &address, sizeof bytes_);
  }

  Record* get() const {
    std::uint32_t low = 0;
    std::uint16_t high = 0;
    std::memcpy(&low, bytes_.data(), sizeof low);
    std::memcpy(&high, bytes_.data() + sizeof low, sizeof high);
    return reinterpret_cast<Record*>(std::uintptr_t{high} << 32 | low);
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  std::array<std::uint8_t, 6> bytes_;
};

}  // namespace mayfly::store
