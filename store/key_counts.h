#pragma once

#include <array>
#include <cstdint>

#include "store/basics.h"

/// How many keys are held, with those that are due but not yet removed. Needs every partition.
namespace mayfly::store {

class Store;

/// By database.
using KeyCounts = std::array<std::uint64_t, database_count>;

std::uint64_t key_count(Store& store, Db db);
KeyCounts key_counts(Store& store);
std::uint64_t total_key_count(Store& store);

}  // namespace mayfly::store
