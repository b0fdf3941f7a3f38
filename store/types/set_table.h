#pragma once

#include <memory>
#include <string_view>

#include "store/keyspace/boxed.h"
#include "store/types/member_table.h"
#include "store/types/packed.h"

namespace mayfly::store {

/// The indexed form of a set.
class SetTable final : public Boxed {
 public:
  /// A plain packed string.
  class Member {
   public:
    std::string_view key() const { return packed::plain_at(reinterpret_cast<const char*>(this)); }
    std::size_t bytes() const { return packed::size_at(reinterpret_cast<const char*>(this)); }
    void release() { heap::release(this, bytes()); }
  };

  /// Returns whether it is new.
  bool add(std::string_view member);

  std::unique_ptr<Boxed> clone() const override;
  std::size_t footprint() const override;
  std::string_view encoding() const override { return "hashtable"; }
  bool dismantle(Budget& budget) override { return members.dismantle(budget); }

  MemberTable<Member> members;
};

}  // namespace mayfly::store
