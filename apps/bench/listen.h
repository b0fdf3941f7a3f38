#pragma once

#include "schedule.h"

namespace mayfly::bench {

/// Counts the `expired` notifications of planted keys, reading at most `bytes_per_second`, until
/// all have come, the server hangs up, or `timeout_seconds` have passed since the last deadline.
/// A key's lag is its notification's arrival minus its deadline. One that was never announced
/// counts with its lag so far, so the percentiles are then lower bounds.
/// Given a feed, it reads that instead, as a blocked consumer in its group `bench`.
Figures listen(const Address& address, const Schedule& schedule, double bytes_per_second,
               double timeout_seconds, const std::string& feed);

}  // namespace mayfly::bench
