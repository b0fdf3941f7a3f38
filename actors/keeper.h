#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "actors/engine.h"
#include "store/disk/files.h"
#include "store/shared/persistence.h"
#include "store/shared/settings.h"

namespace mayfly::store {
class Recovery;
namespace rdb {
class MovingIn;
}
}  // namespace mayfly::store

namespace mayfly::actors {

struct DiskCast;
class Snapshots;
class Worker;

/// Keeps the store on disk, from loading it to closing its files.
class Keeper {
 public:
  /// Call before the engine starts, and destroy before the engine. `folder` is null if a pure cache
  /// has nothing to load. Throws std::runtime_error if a file is missing.
  Keeper(caf::actor_system& system, Engine& engine, store::Folder* folder);
  ~Keeper();

  /// Loads on the calling thread for up to `patience`, so that a small store never answers LOADING,
  /// and leaves the rest to the first core. Then calls `loaded`, with the cause if it failed.
  void load(std::chrono::milliseconds patience,
            std::function<void(std::optional<std::string>)> loaded);

  /// Gives the writers their threads. Tests call `turn` themselves instead.
  void start();
  std::size_t worker_count() const;
  bool turn(std::size_t worker);

  /// Settings changed, or a snapshot is wanted. Any thread may say so.
  void review();

  /// Once the clients are gone: takes a last snapshot if one is called for, and tells whether
  /// all is saved. Any thread may ask.
  void save_for_exit(std::function<void(bool)> done);
  /// Once the engine has stopped: syncs and closes the log. Returns false if that failed.
  bool close();

 private:
  bool load_slice(store::Workspace& workspace);
  void load_later();
  void begin_import();
  void open_files();
  Core& home() const { return engine_.core(CoreId{}); }

  Engine& engine_;
  store::Persistence& persistence_;
  store::Folder* folder_;
  std::unique_ptr<store::Recovery> recovery_;
  /// What `--import-rdb` names. It is imported once the folder has turned out to be empty.
  std::shared_ptr<store::File> dump_;
  std::unique_ptr<store::rdb::MovingIn> moving_in_;
  std::function<void(std::optional<std::string>)> loaded_;
  SteadyTime load_started_;
  SteadyTime next_progress_report_;

  std::unique_ptr<DiskCast> disk_;
  /// For the log, for syncs that nothing waits on, and for snapshots.
  std::vector<std::unique_ptr<Worker>> workers_;
  std::unique_ptr<Snapshots> snapshots_;
};

}  // namespace mayfly::actors
