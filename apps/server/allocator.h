#pragma once

#include <cstddef>

/// What the memory limit asks of jemalloc. See `store::Host` for the contracts.
namespace mayfly::server::allocator {

/// Holds `ceiling` against the resident set, since the key tables' pages are not jemalloc's.
std::size_t trim(std::size_t ceiling);
void* repack(void* block, std::size_t size);

}  // namespace mayfly::server::allocator
