#include "store/shard/watches.h"

namespace mayfly::store {
namespace {

bool same(const std::weak_ptr<WatchAlarm>& held, const std::shared_ptr<WatchAlarm>& alarm) {
  return !held.owner_before(alarm) && !alarm.owner_before(held);
}

}  // namespace

void Watches::add(Db db, std::string_view key, const std::shared_ptr<WatchAlarm>& alarm) {
  if (count_ >= sweep_at_) sweep();
  Alarms& alarms = keys_[number(db)][key];
  if (std::ranges::any_of(alarms, [&](auto& held) { return same(held, alarm); })) {
    return;
  }
  alarms.emplace_back(alarm);
  ++count_;
}

void Watches::remove(Db db, std::string_view key, const std::shared_ptr<WatchAlarm>& alarm) {
  const auto found = keys_[number(db)].find(key);
  if (found == keys_[number(db)].end()) return;
  count_ -= std::erase_if(found->second, [&](auto& held) { return same(held, alarm); });
  if (found->second.empty()) keys_[number(db)].erase(found);
}

void Watches::touch(Db db, std::string_view key) {
  const auto found = keys_[number(db)].find(key);
  if (found == keys_[number(db)].end()) return;
  sound(found->second);
  keys_[number(db)].erase(found);
}

void Watches::touch_if(Db db, const std::function<bool(std::string_view)>& changed) {
  absl::erase_if(keys_[number(db)], [&](auto& watched) {
    if (changed(watched.first)) sound(watched.second);
    return watched.second.empty();
  });
}

void Watches::sound(Alarms& alarms) {
  for (const auto& held : alarms) {
    if (const auto alarm = held.lock()) *alarm = true;
  }
  count_ -= alarms.size();
  alarms.clear();
}

void Watches::sweep() {
  constexpr std::size_t slack = 256;
  for (auto& keys : keys_) {
    absl::erase_if(keys, [&](auto& watched) {
      count_ -= std::erase_if(watched.second, [](auto& held) { return held.expired(); });
      return watched.second.empty();
    });
  }
  sweep_at_ = count_ * 2 + slack;
}

}  // namespace mayfly::store
