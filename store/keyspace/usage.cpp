#include "store/keyspace/usage.h"

#include "store/hashing.h"

namespace mayfly::store {
namespace {

constexpr unsigned count_bits = 8;
constexpr std::uint32_t highest_count = (1U << count_bits) - 1;
/// Above zero, so that a new key outlasts those that have lain idle.
constexpr std::uint32_t first_count = 5;

template <class Unit>
std::uint32_t in_units(Instant time) {
  return static_cast<std::uint32_t>(std::chrono::floor<Unit>(time.time_since_epoch()).count());
}

}  // namespace

Usage::Usage(const Eviction& settings, Instant now)
    : settings_(settings),
      counted_(settings.policy().by == Eviction::By::frequency),
      fresh_(counted_ ? in_units<std::chrono::minutes>(now) << count_bits | first_count
                      : in_units<Ticks>(now)) {}

std::uint32_t Usage::frequency(const Record& record) const {
  const std::uint32_t count = record.usage() & highest_count;
  const std::uint32_t idle_minutes =
      (((fresh_ | highest_count) - record.usage()) & Record::usage_mask) >> count_bits;
  if (idle_minutes == 0 || settings_.decay_minutes == 0) return count;
  return count -
         std::min(count, static_cast<std::uint32_t>(idle_minutes / settings_.decay_minutes));
}

std::uint32_t Usage::with_one_more_use(const Record& record) const {
  std::uint32_t count = frequency(record);
  const std::uint64_t odds = (count - std::min(count, first_count)) * settings_.log_factor + 1;
  if (count < highest_count && random_below(odds) == 0) ++count;
  return (fresh_ & ~highest_count) | count;
}

}  // namespace mayfly::store
