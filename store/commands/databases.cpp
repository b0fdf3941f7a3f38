#include "store/call.h"
#include "store/key_counts.h"

namespace mayfly::store {
namespace {

void dbsize(Call& call) { call.reply.integer(key_count(call.store(), call.db())); }

void check_flush_mode(const Call& call) {
  Options options(call.args, 1);
  if (!options.take("sync")) options.take("async");
  if (!options.done()) refuse_syntax();
}

void flushdb(Call& call) {
  check_flush_mode(call);
  call.workspace.flush(call.db());
  call.reply.ok();
}

void flushall(Call& call) {
  check_flush_mode(call);
  for (std::size_t i = 0; i < database_count; ++i) call.workspace.flush(static_cast<Db>(i));
  call.reply.ok();
}

void swapdb(Call& call) {
  to_integer_in(call.args[1], INT32_MIN, INT32_MAX, "ERR invalid first DB index");
  to_integer_in(call.args[2], INT32_MIN, INT32_MAX, "ERR invalid second DB index");
  call.workspace.swap(to_db(call.args[1]), to_db(call.args[2]));
  call.reply.ok();
}

constexpr std::string_view freed_later =
    "The keys go at once and their memory is freed in the background, even with SYNC.";

constexpr Command commands[] = {
    {"dbsize", dbsize, exactly(1), no_keys, reads | fast | everywhere,
     "Count the database's keys, with those that are due but not yet removed."},
    {"flushdb", flushdb, at_least(1), no_keys, writes | everywhere, "Delete the database's keys.",
     freed_later},
    {"flushall", flushall, at_least(1), no_keys, writes | everywhere,
     "Delete the keys of every database.", freed_later},
    {"swapdb", swapdb, exactly(3), no_keys, writes | fast | everywhere, "Swap two databases."},
};

}  // namespace

extern const Family database_family{"server", commands};

}  // namespace mayfly::store
