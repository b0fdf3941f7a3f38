#include "store/hashing.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <random>

namespace mayfly::store {
namespace {

std::uint64_t entropy() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

std::uint64_t hash_seed = entropy();

std::mt19937_64& generator() {
  thread_local std::mt19937_64 instance(entropy());
  return instance;
}

}  // namespace

std::uint64_t hash_of(std::string_view bytes) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash_seed);
}

void seed_chance(std::uint64_t seed) {
  generator().seed(seed);
  hash_seed = generator()();
}

std::uint64_t random_bits() { return generator()(); }

std::uint64_t random_below(std::uint64_t bound) {
  return std::uniform_int_distribution<std::uint64_t>(0, bound - 1)(generator());
}

}  // namespace mayfly::store
