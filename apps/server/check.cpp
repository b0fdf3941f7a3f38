#include "apps/server/check.h"

#include <fmt/core.h>

#include "store/disk/recovery.h"
#include "store/run/workspace.h"
#include "store/store.h"

namespace mayfly::server {
namespace {

/// Only writes are replayed, and none of them asks anything of its host.
class NoHost final : public store::Host {
  store::ProcessFacts facts() const override { return {}; }
  void settings_changed() override {}
  void snapshot_wanted() override {}
  void shut_down() override {}
  std::chrono::steady_clock::time_point steady_time() const override { return {}; }
  void serve_while_busy(store::CoreId) override {}
};

}  // namespace

void check_data(store::Settings& settings) {
  const auto folder = store::open_folder(settings.dir, false);
  if (folder == nullptr) throw std::runtime_error(fmt::format("{} does not exist", settings.dir));
  NoHost host;
  store::Store store(1, settings, host);
  store::Effects effects;
  store::Workspace workspace(store, store::CoreId{}, store.all_partitions(), {.replaying = true},
                             effects);
  store::Recovery recovery(*folder);
  if (recovery.manifest().latest_generation() == 0) {
    throw std::runtime_error(fmt::format("{} holds no snapshot and no log", settings.dir));
  }
  while (!recovery.load_some(workspace)) {
  }
  if (const auto& tail = recovery.torn_tail()) fmt::print("{}; a start cuts it off\n", *tail);
  fmt::print("{} is sound: {}\n", settings.dir, recovery.summary());
}

}  // namespace mayfly::server
