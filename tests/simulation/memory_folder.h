#pragma once

#include <map>
#include <optional>

#include "store/disk/files.h"
#include "tests/support/dice.h"

namespace mayfly::test {

/// A folder that promises no more than a real disk does, and fails when told to.
/// An operation is a call that changes or syncs something.
class MemoryFolder final : public store::Folder {
 public:
  using Contents = std::map<std::string, std::string>;

  /// Starts with these files, all synced.
  explicit MemoryFolder(const Contents& contents = {});

  /// Lets so many more operations succeed. The next is where the server dies: it and all later
  /// ones throw, so nothing more is acknowledged.
  void halt_after(std::size_t operations) { operations_left_ = operations; }
  bool halted() const { return halted_; }
  /// Works again with all that was written, as after the death of a process.
  void revive();
  /// Works again after a power cut: unsynced bytes are dropped, torn or kept sector by sector, and
  /// each unsynced change of names is dropped or kept.
  void cut_power(Dice& dice);

  /// Lets so many more syncs succeed, and fails the next. As on Linux, what that one should have
  /// synced can still be read, but no later sync saves it.
  void fail_sync_after(std::size_t syncs) { syncs_left_ = syncs; }

  /// A write that would pass this many bytes in all is cut short and fails.
  std::size_t capacity = SIZE_MAX;
  std::size_t used() const;
  Contents contents() const;

  std::string path_of(std::string_view name) const override;
  std::vector<std::string> list() const override;
  std::shared_ptr<store::File> open(const std::string& name, Access access) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& name) override;
  void sync() override;

 private:
  class MemoryFile;
  using Names = std::map<std::string, std::shared_ptr<MemoryFile>>;

  /// A new file has no `from`, and a removal no `to`.
  struct NameChange {
    void apply(Names& names) const;

    std::string from;
    std::string to;
    std::shared_ptr<MemoryFile> file;
  };

  void count_operation();
  /// Counts it, and returns whether it is the one to fail.
  bool sync_fails();
  void change(NameChange change);
  const std::shared_ptr<MemoryFile>& existing(const std::string& name) const;

  Names names_;
  Names synced_names_;
  std::vector<NameChange> unsynced_;
  std::optional<std::size_t> operations_left_;
  std::optional<std::size_t> syncs_left_;
  bool halted_ = false;
};

}  // namespace mayfly::test
