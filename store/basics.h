#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string_view>

/// The small types that all of the store speaks in.
namespace mayfly::store {

using Millis = std::chrono::milliseconds;
/// Wall-clock time. A key is due once the time is past its deadline, so never early.
using Instant = std::chrono::sys_time<Millis>;
using PreciseInstant = std::chrono::sys_time<std::chrono::microseconds>;
inline constexpr Instant never = Instant::max();

constexpr std::int64_t unix_millis(Instant time) { return time.time_since_epoch().count(); }

enum class Db : std::uint8_t {};
inline constexpr std::size_t database_count = 16;
constexpr std::size_t number(Db db) { return static_cast<std::size_t>(db); }

/// Names a core, and the partition that lives on it.
enum class CoreId : std::uint8_t {};
inline constexpr std::size_t most_cores = 256;
constexpr std::size_t number(CoreId core) { return static_cast<std::size_t>(core); }

/// A batch's place in the one order of all batches, counted from 1 at each start.
using Ticket = std::uint64_t;

/// Where a client can be reached.
struct ClientAddress {
  std::uint64_t id = 0;
  CoreId core{};

  bool operator==(const ClientAddress&) const = default;
};

enum class Type : std::uint8_t { string, list, set, zset, hash, stream };

constexpr std::string_view name_of(Type type) {
  constexpr std::string_view names[] = {"string", "list", "set", "zset", "hash", "stream"};
  return names[static_cast<std::size_t>(type)];
}

/// A command's words. The first is its name.
using Args = std::span<const std::string_view>;

}  // namespace mayfly::store
