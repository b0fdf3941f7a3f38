#pragma once

#include "store/call.h"
#include "store/types/list.h"

/// What the files of list commands share.
namespace mayfly::store {

/// Reports a removal. The key goes with its last element.
inline void list_shrank(Call& call, Entry& entry, Event event) {
  call.changed(entry, event);
  if (List(entry).size() == 0) call.erase(entry, Event::del);
}

/// Replies with `count` elements, from the one that has `skip` between it and `end`.
inline void reply_elements(Call& call, const List& list, ListEnd end, std::size_t skip,
                           std::size_t count) {
  list.read(end, skip, count, [&](std::string_view text) { call.reply.bulk(text); });
}

}  // namespace mayfly::store
