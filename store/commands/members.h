#pragma once

#include "store/call.h"

/// What the commands on collections share. A collection comes with its first member and goes with
/// its last.
namespace mayfly::store {

inline constexpr std::string_view cursor_of_one_value =
    "If the key is replaced whole during a scan, as by RENAME, the rest of that scan may miss "
    "members.";

/// `found` is the lookup of `key`.
inline Entry or_created(Call& call, const Entry& found, std::string_view key, Type type) {
  return found ? found : call.create(key, type);
}

/// Reports that members went, and erases the key if none is left.
template <class Collection>
void report_removal(Call& call, const Collection& collection, Event event) {
  call.changed(collection.entry(), event);
  if (collection.size() == 0) call.erase(collection.entry(), Event::del);
}

/// HDEL, SREM and ZREM.
template <class Collection>
void remove_members(Call& call, Collection collection, Event event) {
  std::size_t removed = 0;
  for (const std::string_view name : call.args.subspan(2)) removed += collection.remove(name);
  if (removed > 0) report_removal(call, collection, event);
  call.reply.integer(removed);
}

}  // namespace mayfly::store
