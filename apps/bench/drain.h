#pragma once

#include "schedule.h"

namespace mayfly::bench {

/// Times how long planted keys take to leave DBSIZE, from their first deadline.
/// Meanwhile sends `gets_per_second` GETs in an open loop: each is timed from when it was due to be
/// sent, so a stall counts against every request that it holds up.
Figures watch_drain(const Address& address, const Schedule& schedule, double gets_per_second,
                    double timeout_seconds);

}  // namespace mayfly::bench
