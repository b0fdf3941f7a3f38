#pragma once

#include <cstdint>
#include <string_view>

namespace mayfly::store {

/// Seeded at random when the process starts, so that nobody can prepare colliding keys.
std::uint64_t hash_of(std::string_view bytes);

/// Cheap random bits, for samples and random picks.
std::uint64_t random_bits();
/// Uniform below `bound`, which is not zero.
std::uint64_t random_below(std::uint64_t bound);

/// Makes hashes, and this thread's random bits, repeatable. Call it before anything is hashed.
void seed_chance(std::uint64_t seed);

struct BytesHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view bytes) const { return hash_of(bytes); }
};

}  // namespace mayfly::store
