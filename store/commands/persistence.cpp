#include "store/call.h"
#include "store/run/session.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

/// Returns whether it has to wait for one that is under way.
bool want_snapshot(Call& call) {
  Persistence& persistence = call.store().persistence;
  if (!persistence.has_files) refuse(no_files);
  if (persistence.logged && persistence.failure != 0) refuse(write_refusal(persistence.failure));
  persistence.snapshot_wanted = true;
  call.store().host.snapshot_wanted();
  return persistence.snapshot_running;
}

void save(Call& call) {
  want_snapshot(call);
  call.store().persistence.savers.push_back(call.session().address);
  call.session().reply_deferred = true;
}

void bgsave(Call& call) {
  Options options(call.args, 1);
  options.take("schedule");
  if (!options.done()) refuse_syntax();
  call.reply.status(want_snapshot(call) ? "Background saving scheduled"
                                        : "Background saving started");
}

void bgrewriteaof(Call& call) {
  call.reply.status(want_snapshot(call) ? "Background append only file rewriting scheduled"
                                        : "Background append only file rewriting started");
}

void lastsave(Call& call) {
  call.reply.integer(unix_millis(call.store().persistence.last_save) / 1000);
}

constexpr std::uint32_t saves = admin | everywhere | not_in_scripts | needs_data;

constexpr Command commands[] = {
    {"save", save, exactly(1), no_keys, saves | alone | not_in_transactions,
     "Take a snapshot, and reply when it is on disk.",
     "Only the caller waits. If a snapshot is under way, another follows it."},
    {"bgsave", bgsave, at_least(1), no_keys, saves, "Start a snapshot.",
     "If one is under way, another is scheduled. No CANCEL."},
    {"bgrewriteaof", bgrewriteaof, exactly(1), no_keys, saves, "Compact the log.",
     "The same as BGSAVE, since a snapshot replaces the log before it."},
    {"lastsave", lastsave, exactly(1), no_keys, fast,
     "Return the Unix time of the last snapshot, or of the start."},
};

}  // namespace

extern const Family persistence_family{"server", commands};

}  // namespace mayfly::store
