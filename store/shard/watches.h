#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "store/name_map.h"
#include "store/run/transaction.h"

namespace mayfly::store {

/// The watched keys of one partition. Clients stop watching without telling it, and their
/// leftovers are swept out whenever the count has doubled.
class Watches {
 public:
  bool empty() const { return count_ == 0; }

  void add(Db db, std::string_view key, const std::shared_ptr<WatchAlarm>& alarm);
  void remove(Db db, std::string_view key, const std::shared_ptr<WatchAlarm>& alarm);

  /// Sounds the alarms on a key that changed.
  void touch(Db db, std::string_view key);
  void touch_if(Db db, const std::function<bool(std::string_view key)>& changed);

 private:
  using Alarms = std::vector<std::weak_ptr<WatchAlarm>>;

  void sound(Alarms& alarms);
  void sweep();

  std::array<NameMap<Alarms>, database_count> keys_;
  std::size_t count_ = 0;
  std::size_t sweep_at_ = 0;
};

}  // namespace mayfly::store
