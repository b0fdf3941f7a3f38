#include "store/limit/cgroup.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <fstream>

namespace mayfly::store {
namespace {

namespace fs = std::filesystem;

/// Reads a limit from a group's folder, in version 1 or 2. Zero or less if there is none.
using LimitReader = std::int64_t (*)(const fs::path& folder, bool version_1);

std::int64_t read_memory(const fs::path& folder, bool version_1) {
  std::int64_t bytes = 0;
  std::ifstream(folder / (version_1 ? "memory.limit_in_bytes" : "memory.max")) >> bytes;
  return bytes;
}

std::int64_t read_cores(const fs::path& folder, bool version_1) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version_1) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  } else {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : 0;
}

std::size_t lowest_limit(const fs::path& membership, const fs::path& root,
                         std::string_view controller, LimitReader read) {
  std::size_t lowest = SIZE_MAX;
  std::ifstream lines(membership);
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    const std::string& controllers = fields[1];
    if (!controllers.empty() && !controllers.contains(controller)) continue;
    // In a container the group's own folder may be mounted as `root`, and the others be missing.
    for (fs::path group = fs::path(fields[2]).relative_path();; group = group.parent_path()) {
      const std::int64_t limit = read(root / controllers / group, !controllers.empty());
      if (limit > 0) lowest = std::min(lowest, static_cast<std::size_t>(limit));
      if (group.empty()) break;
    }
  }
  return lowest;
}

}  // namespace

std::size_t cgroup_memory_limit(const fs::path& membership, const fs::path& root) {
  return lowest_limit(membership, root, "memory", read_memory);
}

std::size_t cgroup_core_limit(const fs::path& membership, const fs::path& root) {
  return lowest_limit(membership, root, "cpu", read_cores);
}

}  // namespace mayfly::store
