#include "store/types/set_table.h"

namespace mayfly::store {

bool SetTable::add(std::string_view member) {
  const auto make = [&] {
    const auto item = packed::Item::plain(member);
    void* const block = heap::allocate(item.size());
    item.write(static_cast<char*>(block));
    return static_cast<Member*>(block);
  };
  return members.emplace(member, make).second;
}

std::unique_ptr<Boxed> SetTable::clone() const {
  auto copy = std::make_unique<SetTable>();
  copy->members.copy_from(members, [](const Member& member) {
    return static_cast<Member*>(std::memcpy(heap::allocate(member.bytes()),
                                            static_cast<const void*>(&member), member.bytes()));
  });
  return copy;
}

std::size_t SetTable::footprint() const {
  return sizeof *this + members.footprint([](const Member& member) { return member.bytes(); });
}

}  // namespace mayfly::store
