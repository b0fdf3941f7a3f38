#pragma once

#include <string_view>

namespace mayfly::store {

class Workspace;

/// Repeats the changes in a frame of the log, through the code that first made them, and returns
/// how many. The workspace holds every partition and is replaying. Throws Damage.
std::size_t replay(Workspace& workspace, std::string_view frame);

}  // namespace mayfly::store
