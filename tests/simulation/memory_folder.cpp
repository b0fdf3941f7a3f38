#include "tests/simulation/memory_folder.h"

#include <algorithm>
#include <cerrno>
#include <utility>

namespace mayfly::test {
namespace {

using store::DiskError;

void overwrite(std::string& file, std::size_t offset, std::string_view bytes) {
  file.resize(std::max(file.size(), offset + bytes.size()));
  bytes.copy(file.data() + offset, bytes.size());
}

/// Counts down, and returns true once, when nothing is left.
bool runs_out(std::optional<std::size_t>& left) {
  if (!left || (*left)-- > 0) return false;
  left.reset();
  return true;
}

}  // namespace

class MemoryFolder::MemoryFile final : public store::File {
 public:
  MemoryFile(MemoryFolder& folder, const std::string& bytes)
      : folder_(folder), bytes_(bytes), synced_(bytes) {}

  const std::string& bytes() const { return bytes_; }
  std::uint64_t size() const override { return bytes_.size(); }

  void read(std::uint64_t offset, std::span<char> into) const override {
    if (offset + into.size() > bytes_.size()) throw DiskError("cannot read past the end", ENODATA);
    bytes_.copy(into.data(), into.size(), offset);
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    folder_.count_operation();
    const std::size_t room = folder_.capacity - std::min(folder_.capacity, folder_.used());
    const std::size_t end = offset + bytes.size();
    const std::size_t growth = end - std::min(end, bytes_.size());
    const std::size_t excess = std::min(growth - std::min(growth, room), bytes.size());
    bytes.remove_suffix(excess);
    if (!bytes.empty()) {
      overwrite(bytes_, offset, bytes);
      unsynced_.push_back({offset, std::string(bytes)});
    }
    if (excess > 0) throw DiskError("cannot write: No space left on device", ENOSPC);
  }

  void truncate(std::uint64_t size) override {
    folder_.count_operation();
    bytes_.resize(size);
    unsynced_.push_back({size, ""});
  }

  void sync() override {
    if (folder_.sync_fails()) {
      unsynced_.clear();
      throw DiskError("cannot sync: Input/output error", EIO, true);
    }
    for (const auto& [offset, bytes] : std::exchange(unsynced_, {})) {
      bytes.empty() ? synced_.resize(offset) : overwrite(synced_, offset, bytes);
    }
  }

  void cut_power(Dice& dice) {
    constexpr std::size_t sector = 512;
    const std::size_t percent_kept = std::array<std::size_t, 4>{0, 50, 90, 100}[dice.below(4)];
    unsynced_.resize(dice.chance(50) ? unsynced_.size() : dice.below(unsynced_.size() + 1));
    if (!unsynced_.empty() && unsynced_.back().bytes.size() > 1 && dice.chance(30)) {
      std::string& torn = unsynced_.back().bytes;
      torn.resize(1 + dice.below(torn.size() - 1));
    }
    for (const auto& [offset, bytes] : std::exchange(unsynced_, {})) {
      if (bytes.empty() && dice.chance(percent_kept)) synced_.resize(offset);
      for (std::size_t done = 0; done < bytes.size();) {
        const auto piece = std::string_view(bytes).substr(done, sector - (offset + done) % sector);
        if (dice.chance(percent_kept)) overwrite(synced_, offset + done, piece);
        done += piece.size();
      }
    }
    bytes_ = synced_;
  }

 private:
  /// One without bytes is a truncation.
  struct Write {
    std::size_t offset = 0;
    std::string bytes;
  };

  MemoryFolder& folder_;
  std::string bytes_;
  std::string synced_;
  std::vector<Write> unsynced_;
};

MemoryFolder::MemoryFolder(const Contents& contents) {
  for (const auto& [name, bytes] : contents) {
    names_[name] = std::make_shared<MemoryFile>(*this, bytes);
  }
  synced_names_ = names_;
}

void MemoryFolder::revive() {
  halted_ = false;
  operations_left_.reset();
}

void MemoryFolder::cut_power(Dice& dice) {
  for (const NameChange& change : std::exchange(unsynced_, {})) {
    if (dice.chance(50)) change.apply(synced_names_);
  }
  names_ = synced_names_;
  for (const auto& [name, file] : names_) file->cut_power(dice);
  revive();
}

std::size_t MemoryFolder::used() const {
  std::size_t bytes = 0;
  for (const auto& [name, file] : names_) bytes += file->size();
  return bytes;
}

MemoryFolder::Contents MemoryFolder::contents() const {
  Contents contents;
  for (const auto& [name, file] : names_) contents[name] = file->bytes();
  return contents;
}

std::string MemoryFolder::path_of(std::string_view name) const {
  return "memory/" + std::string(name);
}

std::vector<std::string> MemoryFolder::list() const {
  std::vector<std::string> names;
  for (const auto& [name, file] : names_) names.push_back(name);
  return names;
}

std::shared_ptr<store::File> MemoryFolder::open(const std::string& name, Access access) {
  if (access == Access::create) {
    names_.contains(name) ? names_[name]->truncate(0)
                          : change({"", name, std::make_shared<MemoryFile>(*this, "")});
  }
  return existing(name);
}

void MemoryFolder::rename(const std::string& from, const std::string& to) {
  change({from, to, existing(from)});
}

void MemoryFolder::remove(const std::string& name) {
  if (names_.contains(name)) change({name, "", nullptr});
}

void MemoryFolder::sync() {
  if (sync_fails()) throw DiskError("cannot sync the folder: Input/output error", EIO, true);
  synced_names_ = names_;
  unsynced_.clear();
}

void MemoryFolder::NameChange::apply(Names& names) const {
  names.erase(from);
  if (!to.empty()) names[to] = file;
}

void MemoryFolder::count_operation() {
  halted_ |= runs_out(operations_left_);
  if (halted_) throw DiskError("the machine has halted", EIO, true);
}

bool MemoryFolder::sync_fails() {
  count_operation();
  return runs_out(syncs_left_);
}

void MemoryFolder::change(NameChange change) {
  count_operation();
  change.apply(names_);
  unsynced_.push_back(std::move(change));
}

const std::shared_ptr<MemoryFolder::MemoryFile>& MemoryFolder::existing(
    const std::string& name) const {
  const auto found = names_.find(name);
  if (found == names_.end()) throw DiskError("cannot open " + path_of(name), ENOENT);
  return found->second;
}

}  // namespace mayfly::test
