#include "store/run/admission.h"

#include <fmt/format.h>

#include "store/call.h"
#include "store/diagnostics/lane_meter.h"
#include "store/limit/demand.h"
#include "store/run/login.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

/// Filled where it will stay: copying a request just after writing it stalls the processor.
Request& add_request(Batch& batch, const Command& command, Session& session,
                     std::size_t first_arg) {
  Request& request = batch.requests.emplace_back();
  request.command = &command;
  request.session = &session;
  request.first_arg = static_cast<std::uint32_t>(first_arg);
  request.arg_count = static_cast<std::uint32_t>(batch.args.size() - first_arg);
  request.db = session.db;
  request.protocol = session.protocol;
  request.partition = batch.origin();
  return request;
}

bool can_split(const Request& request) {
  // Each part takes over 100 bytes, where its key may have taken seven to send.
  constexpr std::uint32_t most_split = 1 << 16;
  const Command& command = *request.command;
  return (command.traits & splits) != 0 && (request.arg_count - 1) % command.keys.step == 0 &&
         request.arg_count <= most_split;
}

/// Replaces the batch's last request with one for each of its keys.
void split_last(Batch& batch) {
  const Request whole = batch.requests.back();
  batch.requests.pop_back();
  const std::uint32_t step = whole.command->keys.step;
  for (std::uint32_t key = 1; key < whole.arg_count; key += step) {
    Request part = whole;
    part.first_arg = static_cast<std::uint32_t>(batch.args.size());
    part.arg_count = 1 + step;
    part.split_into = key == 1 ? (whole.arg_count - 1) / step : 0;
    part.part = (key - 1) / step;
    part.partition = batch.store().partition_of(batch.args[whole.first_arg + key]);
    batch.args.push_back(batch.args[whole.first_arg]);
    for (std::uint32_t i = 0; i < step; ++i) {
      batch.args.push_back(batch.args[whole.first_arg + key + i]);
    }
    batch.requests.push_back(part);
  }
}

bool is_quick(const Request& request) {
  if (!request.command->is(runs_transaction) || request.transaction == nullptr)
    return (request.command->traits & quick) != 0;
  const auto& steps = request.transaction->steps;
  return std::ranges::all_of(steps,
                             [](const auto& step) { return (step.command->traits & quick) != 0; });
}

/// Decides where the batch's last request runs.
void route(Batch& batch, std::uint32_t traits) {
  Request& request = batch.requests.back();
  Store& store = batch.store();
  if ((traits & lists_clients) == lists_clients) batch.wants_clients = true;
  if (const std::uint32_t demanding = traits_with_feeds(store, request, traits);
      can_grow(demanding)) {
    request.needs_room = !batch.allowance.covers(stated_demand(batch, request), demanding);
  }
  if (store.partition_count() == 1) return;
  if ((traits & everywhere) != 0) return batch.lend_to_last(store.all_partitions());

  PartitionSet partitions;
  std::size_t keys = 0;
  bool spread = false;
  batch.for_each_key(request, [&](Db, std::string_view key) {
    const CoreId partition = store.partition_of(key);
    spread |= keys++ > 0 && partition != request.partition;
    request.partition = partition;
    partitions.set(number(partition));
  });
  if ((traits & may_block) != 0 && keys > 1) {
    request.session->contest =
        std::make_shared<Contest>(store.contested, *request.command, batch.args_of(request));
  }
  if (request.needs_room) return batch.lend_to_last(store.all_partitions());
  if (!spread) {
    batch.may_be_slow |= !is_quick(request);
    return;
  }
  can_split(request) ? split_last(batch) : batch.lend_to_last(partitions);
}

void run_locally(Batch& batch, Session& session, const Command& command, std::size_t first_arg) {
  static constexpr PartitionSet none;
  Lane& answers = batch.answers();
  Workspace workspace(batch.store(), batch.origin(), none, {}, answers.effects);
  Caller caller{&session, session.db, session.protocol};
  const auto took =
      run_unheld(workspace, caller, command, Args(batch.args).subspan(first_arg), answers.replies);
  batch.add_answered(session);
  // A busy script holds every partition, and what it lets through must not wait for one.
  if (!took || batch.store().script.busy) return;
  Request& report = add_request(batch, report_local, session, first_arg);
  report.internal = true;
  report.took_micros = static_cast<std::uint32_t>(*took / std::chrono::microseconds(1));
}

void enqueue(Batch& batch, Session& session, const Command& command, Args args) {
  Transaction& transaction = session.transaction;
  std::size_t bytes = transaction.args.footprint();
  for (const std::string_view arg : args) bytes += arg.size();
  if (bytes > batch.store().settings.input_limit) {
    refuse("ERR transaction exceeds client-query-buffer-limit");
  }
  if (!transaction.spoiled) {
    transaction.steps.push_back({&command, transaction.args.count(), args.size()});
    transaction.args.append(args);
    // Inside EXEC, a command that changes the session no longer runs on the session's core.
    const bool changes_session = command.is(local) && !command.is(local_and_harmless);
    transaction.traits |= command.traits | (changes_session ? alone : 0U);
  }
  batch.answers().replies.append("+QUEUED\r\n");
  batch.add_answered(session);
}

/// Moves the client's transaction into the batch, since the client may go on to start another.
const Transaction& hand_over_transaction(Batch& batch, Session& session) {
  Transaction& transaction = batch.spare_transaction();
  std::swap(transaction, session.transaction);
  return transaction;
}

/// EXEC is routed before WATCH may have run, so the keys are noted here.
const Transaction& note_watched_keys(Batch& batch, Session& session, Args keys) {
  Transaction& own = session.transaction;
  if (own.alarm == nullptr) own.alarm = std::make_shared<WatchAlarm>(false);
  for (const std::string_view key : keys) own.watched.emplace(session.db, key);
  Transaction& carried = batch.spare_transaction();
  carried.alarm = own.alarm;
  return carried;
}

bool needs_the_data(const Command& command) {
  return (command.traits & (reads | writes | needs_data)) != 0 || command.keys.first > 0 ||
         command.keys.count_at > 0;
}

void check_allowed(const Session& session, const Command& command) {
  if (session.subscription_count() > 0 && session.protocol == resp::Protocol::resp2 &&
      !command.is(while_subscribed)) {
    refuse(fmt::format(
        "ERR Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are "
        "allowed in this context",
        command.name));
  }
  if (session.transaction.open && command.is(not_in_transactions)) {
    refuse(fmt::format("ERR Command '{}' not allowed inside a transaction", command.name));
  }
}

bool never_waits(const Command& command, Args args) {
  return command.is(blocks_if_told) &&
         std::ranges::none_of(args, [](auto word) { return is_word(word, "block"); });
}

const Command& resolve_discreetly(Batch& batch, std::size_t first_arg, bool logged_in) {
  const auto args = std::span(batch.args).subspan(first_arg);
  if (!logged_in) check_before_login(args);
  try {
    return resolve(args);
  } catch (const Refusal&) {
    // Only after a login, or the error would tell a guesser that it was right.
    if (logged_in) hide_password(batch.store().settings.password, args);
    return resolve(args);
  }
}

bool admit_or_refuse(Batch& batch, Session& session, std::size_t first_arg) {
  const Args args = Args(batch.args).subspan(first_arg);
  const bool logged_in = !must_log_in(session, batch.store().settings.password);
  const Command& command = resolve_discreetly(batch, first_arg, logged_in);
  session.last_command = &command;
  check_allowed(session, command);
  if (batch.store().persistence.loading && needs_the_data(command)) refuse(still_loading);
  if (batch.store().script.busy && !command.is(while_busy)) refuse(busy_with_script);
  batch.store().counters(batch.origin()).add(Count::commands);

  if (session.transaction.open && !command.is(not_queued)) {
    enqueue(batch, session, command, args);
    return true;
  }
  if (command.is(local)) {
    run_locally(batch, session, command, first_arg);
    // One guess a batch, so that each can be made to wait.
    return !session.quitting && session.logged_in;
  }

  Request& request = add_request(batch, command, session, first_arg);
  std::uint32_t traits = command.traits;
  if (never_waits(command, args)) traits &= ~may_block;
  if (command.is(runs_transaction) && session.transaction.open) {
    request.transaction = &hand_over_transaction(batch, session);
    traits |= request.transaction->traits & ~may_block;
  } else if (command.is(watches_keys)) {
    request.transaction = &note_watched_keys(batch, session, args.subspan(1));
  }
  route(batch, traits);
  return (traits & alone) != alone && (traits & may_block) == 0;
}

void reject(Batch& batch, Session& session, Args args, std::string_view error) {
  resp::Writer(batch.answers().replies, session.protocol).error(error);
  count_rejection(batch.store(), batch.origin(), args, error);
  batch.add_answered(session);
}

}  // namespace

bool admit(Batch& batch, Session& session, std::size_t first_arg) {
  try {
    return admit_or_refuse(batch, session, first_arg);
  } catch (const Refusal& refusal) {
    const Args args = Args(batch.args).subspan(first_arg);
    const Command* const command = command_named(args[0]);
    if (command != nullptr && command->is(runs_transaction)) {
      session.transaction.clear();
      const std::string_view cause = refusal.text;
      reject(batch, session, args,
             fmt::format("EXECABORT Transaction discarded because of: {}",
                         cause.substr(cause.starts_with("ERR ") ? 4 : 0)));
    } else {
      session.transaction.spoiled = session.transaction.open;
      reject(batch, session, args, refusal.text);
    }
    return true;
  }
}

void admit_internal(Batch& batch, Session& session, const Command& command, Args rest) {
  const std::size_t first_arg = batch.args.size();
  batch.args.push_back(command.name);
  batch.args.insert(batch.args.end(), rest.begin(), rest.end());
  Request& request = add_request(batch, command, session, first_arg);
  request.internal = true;
  route(batch, command.traits);
}

void admit_error(Batch& batch, Session& session, std::string_view error) {
  reject(batch, session, {}, error);
}

}  // namespace mayfly::store
