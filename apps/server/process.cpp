#include "apps/server/process.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "store/limit/cgroup.h"

namespace mayfly::server {
namespace {

sigset_t stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

std::chrono::microseconds duration_of(timeval time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

}  // namespace

std::size_t usable_cores() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  const std::size_t cores =
      std::min(static_cast<std::size_t>(CPU_COUNT(&allowed)),
               store::cgroup_core_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
  return std::clamp<std::size_t>(cores, 1, store::most_cores);
}

std::size_t usable_memory() {
  return std::min(process_facts().system_bytes,
                  store::cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

store::ProcessFacts process_facts() {
  utsname system{};
  uname(&system);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return {.pid = getpid(),
          .os = fmt::format("{} {} {}", system.sysname, system.release, system.machine),
          .resident_bytes = resident_pages * page,
          .system_bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page,
          .user_cpu = duration_of(usage.ru_utime),
          .system_cpu = duration_of(usage.ru_stime)};
}

void hold_stop_signals() {
  const sigset_t signals = stop_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A closed pipe and a file too large are errors like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // As in Redis: a closed terminal, or a tool that rotates logs, does not end the server.
  std::signal(SIGHUP, SIG_IGN);
}

void await_stop_signal() {
  const sigset_t signals = stop_signals();
  int received = 0;
  sigwait(&signals, &received);
}

void raise_stop_signal() { kill(getpid(), SIGTERM); }

}  // namespace mayfly::server
