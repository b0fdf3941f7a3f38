#pragma once

#include "store/run/batch.h"

/// How much memory a request is about to take.
namespace mayfly::store {

inline bool can_grow(std::uint32_t traits) {
  return (traits & ((grows & ~writes) | may_grow)) != 0;
}

/// What the arguments alone call for, those of a transaction's steps included.
std::size_t stated_demand(const Batch& batch, const Request& request);

/// The request's traits for `Allowance::covers`: while a feed takes values, writes that never grow
/// otherwise may copy what is stored.
std::uint32_t traits_with_feeds(const Store& store, const Request& request, std::uint32_t traits);

/// The demand at the request's turn, with what it is sure to copy and what feeds copy of it.
/// Nothing if the request may run however full the store is. Needs every partition.
std::optional<std::size_t> demand_of(Workspace& workspace, const Batch& batch,
                                     const Request& request);

/// Whether a feed would copy a value that the command leaves.
bool is_copied(Workspace& workspace, Db db, const Command& command, Args args);

/// What a key and its value take.
std::size_t footprint_of(const Record& record);
inline std::size_t footprint_of(const Entry& entry) { return footprint_of(entry.record()); }

}  // namespace mayfly::store
