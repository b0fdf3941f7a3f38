#include "store/diagnostics/lane_meter.h"

#include "store/diagnostics/diagnostics.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

std::uint32_t traits_to_pool(const Store& store) { return watched_closely(store) ? 0 : quick; }

bool is_split(const Request& request) { return request.split_into > 0 || request.part > 0; }

}  // namespace

const Command report_local{"report", [](Call&) {}, at_least(1), no_keys, 0, ""};

LaneMeter::LaneMeter(Batch& batch, const Lane& lane, Workspace& workspace)
    : batch_(batch),
      lane_(lane),
      workspace_(workspace),
      diagnostics_(*batch.store().diagnostics),
      underway_(diagnostics_.underway[number(workspace.core())]),
      pooled_traits_(traits_to_pool(batch.store())),
      settled_(lane.reply_ends.size()),
      reading_(batch.store().host.steady_time()) {
  underway_.shown_bytes = 0;
  underway_.expired_fields_at.reset();
}

void LaneMeter::settle() {
  const std::size_t end = lane_.reply_ends.size();
  const std::size_t first = std::exchange(settled_, end);
  if (first >= end) return;
  const Nanos took = lap();
  took < longest_estimate ? share_evenly(first, end, took) : share_by_weight(first, end, took);
}

void LaneMeter::begin(const Caller& caller) {
  const Request& request = request_at(settled_);
  if (request.part == 0) judge_split();
  underway_.script_error.clear();
  slow_mark_ = diagnostics_.slow_log.mark(workspace_.core());
  if (diagnostics_.monitors.any() && !request.internal) {
    show(workspace_, Moment::before, caller, *request.command, whole_args(request));
  }
}

void LaneMeter::reject(std::string_view error) {
  const Request& request = request_at(settled_++);
  if (request.part > 0) return;
  count_rejection(batch_.store(), workspace_.core(), whole_args(request), error);
}

void LaneMeter::note_failure() {
  const std::size_t index = lane_.reply_ends.size() - 1;
  const Request& request = request_at(index);
  if (request.part == 0) count_failure(workspace_, *request.command, lane_.reply(index));
}

void LaneMeter::end(const Caller& caller) {
  const Nanos took = lap();
  if (settled_ == lane_.reply_ends.size()) return;
  const std::size_t index = settled_++;
  const Request& request = request_at(index);
  if (request.command == &report_local) {
    const Args args = batch_.args_of(request);
    const Command& command = resolve(args);
    show(workspace_, Moment::after, caller, command, args);
    judge(workspace_, *request.session, command, args,
          std::chrono::microseconds(request.took_micros));
  } else if (request.internal) {
    return;
  } else {
    if (diagnostics_.monitors.any() && request.part == 0) {
      show(workspace_, Moment::after, caller, *request.command, whole_args(request));
    }
    // A transaction is named in the slow log only if none of its steps was.
    const bool explained = request.command->is(runs_transaction) &&
                           slow_mark_ != diagnostics_.slow_log.mark(workspace_.core());
    explained ? count(*request.command, took, 1) : charge(index, took);
  }
  // It may have been MONITOR or CONFIG SET.
  pooled_traits_ = traits_to_pool(batch_.store());
  // Showing it is no part of the next command.
  if (diagnostics_.monitors.any()) restart();
}

/// A split command's own arguments stand just before those of its first part.
Args LaneMeter::whole_args(const Request& request) const {
  if (request.split_into == 0) return batch_.args_of(request);
  const std::size_t count = 1 + std::size_t{request.split_into} * request.command->keys.step;
  return Args(batch_.args).subspan(request.first_arg - count, count);
}

/// The bytes that it moved, with an allowance for each lookup.
std::size_t LaneMeter::weight_at(std::size_t index) const {
  constexpr std::size_t per_word = 256;
  std::size_t weight = lane_.reply(index).size();
  for (const std::string_view word : batch_.args_of(request_at(index))) {
    weight += per_word + word.size();
  }
  return weight;
}

Nanos LaneMeter::lap() {
  const auto now = batch_.store().host.steady_time();
  return now - std::exchange(reading_, now);
}

void LaneMeter::share_evenly(std::size_t first, std::size_t end, Nanos took) {
  const Nanos each = took / static_cast<std::int64_t>(end - first);
  struct Kind {
    const Command* command = nullptr;
    std::int64_t requests = 0;
    std::int64_t later_parts = 0;
  };
  const auto flush = [&](const Kind& kind) {
    if (kind.requests == 0) return;
    count(*kind.command, each * kind.requests, kind.requests - kind.later_parts);
  };
  // Most pipelines repeat one command, which is merely skipped over, or alternate two.
  Kind latest{request_at(first).command};
  Kind earlier;
  std::size_t index = first;
  if ((latest.command->traits & splits) == 0) {
    while (index < end && request_at(index).command == latest.command) ++index;
    latest.requests = static_cast<std::int64_t>(index - first);
  }
  for (; index < end; ++index) {
    const Request& request = request_at(index);
    if (request.command != latest.command) {
      std::swap(latest, earlier);
      if (request.command != latest.command) flush(std::exchange(latest, {request.command}));
    }
    ++latest.requests;
    if (request.part > 0) ++latest.later_parts;
  }
  flush(latest);
  flush(earlier);
  // A split command that is slow by the number of its keys fills many pools.
  if (is_split(request_at(first)) && whole_at(first) == whole_at(end - 1)) {
    add_to_split(whole_at(first), took);
  }
}

/// A quick command is slow when it has to expire a hash's fields, or moves many bytes. If none did,
/// the thread was held up, and the heaviest stands for all.
void LaneMeter::share_by_weight(std::size_t first, std::size_t end, Nanos took) {
  constexpr std::size_t least_heavy = std::size_t{64} << 10;
  std::size_t total = 0;
  std::size_t heaviest = first;
  std::size_t most = 0;
  std::optional<std::size_t> culprit;
  for (std::size_t index = first; index < end; ++index) {
    const std::size_t weight = weight_at(index);
    total += weight;
    if (weight > most) heaviest = index;
    most = std::max(most, weight);
    if (lane_.positions[index] == underway_.expired_fields_at) culprit = index;
  }
  if (!culprit && most < least_heavy) culprit = heaviest;
  for (std::size_t index = first; index < end; ++index) {
    const double share = culprit
                             ? static_cast<double>(index == culprit)
                             : static_cast<double>(weight_at(index)) / static_cast<double>(total);
    charge(index, std::chrono::round<Nanos>(took * share));
  }
}

void LaneMeter::count(const Command& command, Nanos took, std::int64_t calls) {
  diagnostics_.commands.row(workspace_.core(), command)->time.add(took, calls);
}

void LaneMeter::charge(std::size_t index, Nanos took) {
  const Request& request = request_at(index);
  count(*request.command, took, request.part == 0 ? 1 : 0);
  if (is_split(request)) return add_to_split(whole_at(index), took);
  if (!is_slow(batch_.store(), took)) return;
  judge(workspace_, *request.session, *request.command, batch_.args_of(request), took);
}

void LaneMeter::add_to_split(std::uint32_t whole, Nanos took) {
  if (split_ != whole) judge_split();
  split_ = whole;
  split_took_ += took;
}

/// The parts run in parallel, so the first partition whose share is slow speaks for the command.
void LaneMeter::judge_split() {
  if (!split_) return;
  Request& whole = batch_.requests[*split_];
  const Nanos took = std::exchange(split_took_, {});
  split_.reset();
  if (!is_slow(batch_.store(), took) || std::atomic_ref(whole.noted_slow).exchange(true)) return;
  judge(workspace_, *whole.session, *whole.command, whole_args(whole), took);
}

}  // namespace mayfly::store
