#pragma once

#include <cstddef>

#include "store/shared/host.h"

/// What the server asks of the operating system about itself.
namespace mayfly::server {

/// The cores that the process may run on, or fewer if its cgroup has a CPU quota.
std::size_t usable_cores();

/// The machine's memory, or less if the process's cgroup or one above it has a limit.
std::size_t usable_memory();

/// Raises the limit on open descriptors as far as allowed, and returns it.
std::size_t raise_descriptor_limit();

/// All but the uptime and the clients.
store::ProcessFacts process_facts();

/// Keeps SIGTERM and SIGINT for `await_stop_signal`. Call before any thread starts.
void hold_stop_signals();
void await_stop_signal();
void raise_stop_signal();

}  // namespace mayfly::server
