#include "store/run/blocking.h"

#include "store/call.h"
#include "store/diagnostics/meter.h"
#include "store/run/session.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

WaitingLines& lines_of(Store& store, std::string_view key) {
  return store.shard(store.partition_of(key)).waiting;
}

void dismiss(Workspace& workspace, const std::shared_ptr<Waiter> waiter, std::string_view reply) {
  const Args keys = waiter->awaited_keys.view();
  for (std::size_t i = 0; i < keys.size(); ++i) {
    lines_of(workspace.store(), keys[i]).leave(keys[i], *waiter, waiter->places[i]);
  }
  waiter->places.clear();
  lines_of(workspace.store(), keys[0]).by_client.erase(waiter->client.id);
  workspace.notices().send(Notice::Kind::last_reply, waiter->client, reply);
}

void give_up(Workspace& workspace, const std::shared_ptr<Waiter>& waiter, std::string_view error) {
  resp::Buffer reply;
  resp::Writer out(reply, waiter->protocol);
  error.empty() ? out.null_array() : out.error(error);
  if (!error.empty()) count_failure(workspace, *waiter->command, error);
  dismiss(workspace, waiter, reply.view());
}

void try_again(Workspace& workspace, const std::shared_ptr<Waiter>& waiter) {
  if (waiter->abandoned) return;
  if (!workspace.holds(waiter->partitions)) {
    // A write would have borrowed them all, so this is an expiry.
    return workspace.notices().send(Notice::Kind::retry, waiter->client);
  }
  resp::Buffer reply;
  Caller caller{nullptr, waiter->db, waiter->protocol, Caller::Via::waiter};
  if (!execute(workspace, caller, *waiter->command, waiter->args.view(), reply)) {
    count_failure(workspace, *waiter->command, reply.view());
  }
  if (!caller.still_blocked) dismiss(workspace, waiter, reply.view());
}

void serve_line(Workspace& workspace, Db db, std::string_view key) {
  const WaitingLines::Queue* queue = lines_of(workspace.store(), key).find(db, key);
  if (queue == nullptr) return;
  // The queue goes with its last waiter, so count instead of looking for its end.
  auto next = queue->line.begin();
  for (std::size_t left = queue->line.size(); left > 0; --left) {
    const Entry entry = workspace.find(db, key);
    if (!entry && queue->minding_removal == 0) return;
    const std::shared_ptr<Waiter> waiter = *next++;
    if (waiter->minds_removal || (entry && entry.type() == waiter->type)) {
      try_again(workspace, waiter);
    }
  }
}

void give_up_own_wait(Call& call) {
  const auto& waiter = call.session().waiter;
  if (!waiter->places.empty()) give_up(call.workspace, waiter, {});
}

void retry_own_wait(Call& call) {
  const auto& waiter = call.session().waiter;
  if (!waiter->places.empty()) try_again(call.workspace, waiter);
}

}  // namespace

const Command give_up_waiting{"give-up", give_up_own_wait, at_least(2), all_keys, 0, ""};
const Command retry_waiting{"retry", retry_own_wait, at_least(2), all_keys, writes, ""};

bool Call::block(const Wait& wait) {
  if (caller.via == Caller::Via::waiter) return caller.still_blocked = true;
  if (caller.via != Caller::Via::client) return false;

  const auto waiter = std::make_shared<Waiter>();
  waiter->client = session().address;
  waiter->db = db();
  waiter->protocol = caller.protocol;
  waiter->command = &command;
  waiter->args.append(wait.args.empty() ? args : wait.args);
  waiter->type = wait.type;
  waiter->timeout = wait.timeout;
  waiter->minds_removal = wait.minds_removal;
  command.keys.for_each(args, [&](std::string_view name) {
    waiter->partitions.set(number(store().partition_of(name)));
  });
  for (const std::string_view name : wait.keys) {
    WaitingLines& lines = lines_of(store(), name);
    const WaitingLines::Queue* queue = lines.find(db(), name);
    if (queue != nullptr && queue->line.back() == waiter) continue;
    waiter->awaited_keys.append(name);
    waiter->places.push_back(lines.join(name, waiter));
  }
  lines_of(store(), wait.keys[0]).by_client[waiter->client.id] = waiter;
  session().waiter = waiter;
  return true;
}

void serve_waiters(Workspace& workspace) {
  // Serving a blocked move stirs further keys.
  while (!workspace.stirred.empty()) {
    for (const auto& [db, key] : std::exchange(workspace.stirred, {})) {
      serve_line(workspace, db, key);
    }
  }
}

bool unblock_client(Workspace& workspace, std::uint64_t id, std::string_view error) {
  for (Shard& shard : workspace.store().shards()) {
    const auto found = shard.waiting.by_client.find(id);
    if (found == shard.waiting.by_client.end()) continue;
    give_up(workspace, found->second, error);
    return true;
  }
  return false;
}

std::size_t blocked_client_count(Store& store) {
  std::size_t count = 0;
  for (const Shard& shard : store.shards()) count += shard.waiting.by_client.size();
  return count;
}

}  // namespace mayfly::store
