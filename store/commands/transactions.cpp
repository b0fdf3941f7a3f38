#include "store/call.h"
#include "store/diagnostics/meter.h"
#include "store/run/session.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

Watches& watches_of(Call& call, std::string_view key) {
  return call.store().shard(call.store().partition_of(key)).watches;
}

void multi(Call& call) {
  call.session().transaction.open = true;
  call.reply.ok();
}

void discard(Call& call) {
  if (!call.session().transaction.open) refuse("ERR DISCARD without MULTI");
  call.session().transaction.clear();
  call.reply.ok();
}

void watch(Call& call) {
  for (const std::string_view key : call.args.subspan(1)) {
    // A key that is already due expires now, before there is an alarm to sound.
    call.workspace.find(call.db(), key);
    watches_of(call, key).add(call.db(), key, call.caller.transaction->alarm);
  }
  call.reply.ok();
}

void unwatch(Call& call) {
  call.session().transaction.unwatch();
  call.reply.ok();
}

/// Ends the watch, and tells whether a watched key changed.
bool was_disturbed(Call& call, const Transaction& transaction) {
  for (const auto& [db, key] : transaction.watched) {
    // A key that fell due counts as changed, whether or not a reaper got to it.
    call.workspace.find(db, key);
    watches_of(call, key).remove(db, key, transaction.alarm);
  }
  return transaction.alarm != nullptr && *transaction.alarm;
}

void exec(Call& call) {
  const Transaction* const transaction = call.caller.transaction;
  if (transaction == nullptr) refuse("ERR EXEC without MULTI");
  const bool disturbed = was_disturbed(call, *transaction);
  // A script alone decides for itself, but would be refused too late if other steps had written.
  const std::uint32_t traits = transaction->traits;
  if (call.caller.short_of_memory && (traits & writes) != 0) {
    refuse("EXECABORT Transaction discarded because of: " + std::string(out_of_memory));
  }
  if (transaction->spoiled) refuse("EXECABORT Transaction discarded because of previous errors.");
  if (disturbed) return call.reply.null_array();

  call.reply.array(transaction->steps.size());
  Caller caller = call.caller;
  caller.via = Caller::Via::transaction;
  for (const auto& step : transaction->steps) {
    run_step(call.workspace, caller, *step.command, transaction->args_of(step),
             call.reply.buffer());
  }
}

constexpr std::uint32_t own_session = local | fast | not_in_scripts | while_busy;

constexpr Command commands[] = {
    {"multi", multi, exactly(1), no_keys, own_session | not_in_transactions,
     "Start queueing commands for EXEC."},
    {"exec", exec, exactly(1), no_keys, runs_transaction | not_in_scripts,
     "Run the queued commands as one step, unless a watched key changed."},
    {"discard", discard, exactly(1), no_keys, own_session | not_queued,
     "Drop the queued commands and stop watching."},
    {"watch", watch, at_least(2), all_keys,
     watches_keys | split_ok | fast | not_in_scripts | not_in_transactions,
     "Make the next EXEC fail if one of these keys changes or expires."},
    {"unwatch", unwatch, exactly(1), no_keys, own_session, "Stop watching all keys."},
};

}  // namespace

extern const Family transaction_family{"transactions", commands};

}  // namespace mayfly::store
