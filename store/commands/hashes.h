#pragma once

#include "store/commands/members.h"
#include "store/types/hash.h"

/// What the two files of hash commands share.
namespace mayfly::store {

inline Hash whole_hash(Call& call) { return Hash(call.find(call.key(), Type::hash)); }

/// For a command that touches only the fields in `names`, where each takes `stride` arguments.
inline Hash hash_for(Call& call, const Entry& found, Args names, std::size_t stride = 1) {
  if (found) call.workspace.expire_named_fields(found, names, stride);
  return Hash(found);
}
inline Hash hash_for(Call& call, Args names, std::size_t stride = 1) {
  const Sight sight = call.command.is(writes) ? Sight::part : Sight::glance;
  return hash_for(call, call.find(call.key(), Type::hash, sight), names, stride);
}

/// Creates the key if `hash` is absent.
inline Hash writable(Call& call, const Hash& hash) {
  return Hash(or_created(call, hash.entry(), call.key(), Type::hash));
}

inline void reply_value(Call& call, const std::optional<Hash::Found>& field) {
  field ? call.reply.bulk(field->value.view()) : call.reply.null();
}

}  // namespace mayfly::store
