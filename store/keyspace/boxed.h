#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "store/basics.h"
#include "store/keyspace/garbage.h"

namespace mayfly::store {

/// A value that lives outside its record: the indexed form of a collection.
class Boxed : public Garbage {
 public:
  virtual std::unique_ptr<Boxed> clone() const = 0;
  /// Bytes in use, for MEMORY USAGE. May be estimated from a sample.
  virtual std::size_t footprint() const = 0;
  /// As OBJECT ENCODING names it.
  virtual std::string_view encoding() const = 0;

  /// Whether the memory limit may take it.
  virtual bool evictable() const { return true; }

  /// The earliest deadline among its fields.
  virtual Instant next_due() const { return never; }

  using FieldVisitor = std::function<void(std::string_view field, std::string_view value, Instant)>;
  /// Removes fields that are due, earliest first and within the budget, showing each to `visit`
  /// before it goes. Returns true if no field is left.
  virtual bool expire_fields(Instant /*now*/, Budget& /*budget*/, const FieldVisitor& /*visit*/) {
    return false;
  }
};

}  // namespace mayfly::store
