#include "store/command.h"

namespace mayfly::store {

// Each is defined at the end of the file that holds its commands.
extern const Family client_family;
extern const Family connection_family;
extern const Family database_family;
extern const Family deadline_family;
extern const Family diagnostics_family;
extern const Family feed_family;
extern const Family hash_deadline_family;
extern const Family hash_family;
extern const Family info_family;
extern const Family introspection_family;
extern const Family key_family;
extern const Family key_listing_family;
extern const Family list_ends_family;
extern const Family list_family;
extern const Family memory_family;
extern const Family object_family;
extern const Family persistence_family;
extern const Family pubsub_family;
extern const Family script_family;
extern const Family server_family;
extern const Family set_algebra_family;
extern const Family set_family;
extern const Family sorted_set_algebra_family;
extern const Family sorted_set_family;
extern const Family sorted_set_pop_family;
extern const Family sorted_set_range_family;
extern const Family stream_family;
extern const Family stream_groups_family;
extern const Family stream_info_family;
extern const Family stream_pending_family;
extern const Family stream_reads_family;
extern const Family string_edit_family;
extern const Family string_family;
extern const Family transaction_family;

std::span<const Family* const> families() {
  // clang-format off
  static constexpr const Family* all[] = {
      &client_family,
      &connection_family,
      &database_family,
      &deadline_family,
      &diagnostics_family,
      &feed_family,
      &hash_deadline_family,
      &hash_family,
      &info_family,
      &introspection_family,
      &key_family,
      &key_listing_family,
      &list_ends_family,
      &list_family,
      &memory_family,
      &object_family,
      &persistence_family,
      &pubsub_family,
      &script_family,
      &server_family,
      &set_algebra_family,
      &set_family,
      &sorted_set_algebra_family,
      &sorted_set_family,
      &sorted_set_pop_family,
      &sorted_set_range_family,
      &stream_family,
      &stream_groups_family,
      &stream_info_family,
      &stream_pending_family,
      &stream_reads_family,
      &string_edit_family,
      &string_family,
      &transaction_family,
  };
  // clang-format on
  return all;
}

}  // namespace mayfly::store
