#include "store/rdb/input.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <isa-l/crc64.h>
#include <lzf.h>

#include "store/types/packed.h"

namespace mayfly::store::rdb {
namespace {

constexpr std::size_t window_bytes = std::size_t{256} << 10;

/// First bytes of numbers and strings. Those below 0x80 start a number of 6 or 14 bits.
enum : std::uint8_t {
  number_32 = 0x80,
  number_64 = 0x81,
  spelled_8 = 0xc0,
  spelled_32 = 0xc2,
  lzf_text = 0xc3,
};

void check_limit(std::uint64_t length, std::size_t longest) {
  if (length <= longest) return;
  throw Unsupported(fmt::format("a string of {} bytes is over the limit of {}", length, longest));
}

}  // namespace

std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 100;
  return fmt::format("\"{}\"{}", absl::CHexEscape(std::string(text.substr(0, longest))),
                     text.size() > longest ? "..." : "");
}

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char each : bytes) value = value << 8 | static_cast<std::uint8_t>(each);
  return value;
}

std::uint64_t Input::checksum() const {
  // ISA-L inverts the sum before and after, and Redis does not.
  return ~crc64_jones_refl(~checksum_before_window_,
                           reinterpret_cast<const unsigned char*>(window_.view().data()), used_);
}

void Input::refill(std::size_t count) {
  if (count > left()) throw Damage("the file is cut short");
  checksum_before_window_ = checksum();
  window_offset_ += std::exchange(used_, 0);
  const std::size_t length = std::min<std::uint64_t>(window_bytes, left());
  window_.clear();
  file_->read(window_offset_, window_.room(length).first(length));
  window_.commit(length);
}

std::int64_t Input::integer(std::size_t width) {
  return packed::load_integer(take(width).data(), width);
}

std::uint64_t Input::number_from(std::uint8_t first) {
  if (first < 0x40) return first;
  if (first < number_32) return (first & 0x3fU) << 8 | byte();
  if (first > number_64) throw Damage(fmt::format("no length starts with the byte {:#x}", first));
  return big_endian(take(first == number_32 ? 4 : 8));
}

std::uint64_t Input::count() {
  const std::uint64_t promised = number();
  if (promised <= left()) return promised;
  throw Damage(fmt::format("the file is cut short, or a count of {} is wrong", promised));
}

std::string_view Input::text(resp::Buffer& room, std::size_t longest) {
  room.clear();
  const std::uint8_t first = byte();
  if (first == lzf_text) {
    decompress(room, longest);
  } else if (first >= spelled_8 && first <= spelled_32) {
    room.append(packed::Text(integer(std::size_t{1} << (first - spelled_8))).view());
  } else {
    copy(number_from(first), room, longest);
  }
  return room.empty() ? "" : room.view();
}

void Input::copy(std::uint64_t length, resp::Buffer& room, std::size_t longest) {
  if (length > left()) {
    throw Damage(fmt::format("the file is cut short, or a length of {} is wrong", length));
  }
  check_limit(length, longest);
  room.room(length);
  while (room.size() < length) room.append(take(std::min(length - room.size(), window_bytes / 4)));
}

void Input::decompress(resp::Buffer& room, std::size_t longest) {
  // LZF's best is 264 bytes from three.
  constexpr std::size_t best_ratio = 88;
  const std::uint64_t stored = number();
  const std::uint64_t length = number();
  compressed_.clear();
  copy(stored, compressed_, longest);
  if (length == 0 || length > stored * best_ratio) {
    throw Damage(fmt::format("{} compressed bytes cannot hold {}", stored, length));
  }
  check_limit(length, longest);
  if (lzf_decompress(compressed_.view().data(), static_cast<unsigned>(stored),
                     room.room(length).data(), static_cast<unsigned>(length)) != length) {
    throw Damage("a compressed string does not unpack to its length");
  }
  room.commit(length);
}

}  // namespace mayfly::store::rdb
