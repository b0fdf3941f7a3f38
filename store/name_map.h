#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <string>

#include "store/hashing.h"

namespace mayfly::store {

/// A map from users' names that is searched by `std::string_view`.
template <class Value>
using NameMap = absl::flat_hash_map<std::string, Value, BytesHash, std::equal_to<>>;

}  // namespace mayfly::store
