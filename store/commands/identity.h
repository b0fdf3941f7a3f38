#pragma once

#include <string_view>

/// How the server introduces itself in HELLO and INFO.
namespace mayfly::store {

inline constexpr std::string_view server_name = "mayfly";
/// Clients choose features by this. Valkey 9 gives the same.
inline constexpr std::string_view compatible_redis_version = "7.2.4";
inline constexpr int compatible_redis_number = 0x070204;

}  // namespace mayfly::store
