#pragma once

#include "store/run/batch.h"

/// Running the lanes of a planned batch. The caller holds the partitions concerned, and runs on the
/// core `here`.
namespace mayfly::store {

/// Runs a partition's lane: all of it or, if the partition lends, what comes before the loan.
void run_before_loan(Batch& batch, CoreId partition, CoreId here);
/// Once every lender has done the above.
void run_loan(Batch& batch, CoreId here);
void run_after_loan(Batch& batch, CoreId partition, CoreId here);

}  // namespace mayfly::store
