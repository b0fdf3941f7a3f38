#pragma once

#include <cstddef>
#include <filesystem>

namespace mayfly::store {

/// The lowest memory limit of a process's cgroup and those above it, of version 1 or 2, or
/// SIZE_MAX. `membership` is a file like /proc/self/cgroup, and `root` is where cgroups are
/// mounted.
std::size_t cgroup_memory_limit(const std::filesystem::path& membership,
                                const std::filesystem::path& root);
/// The same for the CPU quota, in cores rounded up.
std::size_t cgroup_core_limit(const std::filesystem::path& membership,
                              const std::filesystem::path& root);

}  // namespace mayfly::store
