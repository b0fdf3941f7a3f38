#include "store/limit/allowance.h"

#include "store/command.h"
#include "store/limit/pressure.h"
#include "store/limit/room.h"
#include "store/store.h"

namespace mayfly::store {

bool Allowance::covers(std::size_t bytes, std::uint32_t traits) {
  const std::size_t limit = data_limit(store_);
  if (limit == 0) return true;
  if (!room_) {
    const Pressure& pressure = *store_.pressure;
    const std::size_t taken =
        store_.committed_memory() + pressure.promised + pressure.holes.excess(limit);
    room_ = limit - std::min(limit, taken);
  }
  stated_ += std::min(bytes, limit);
  // No copy is larger than all that there is.
  const std::size_t stored = (traits & amplifies) == amplifies ? store_.used_memory() + stated_ : 0;
  constexpr std::size_t events_a_write = 2;
  const std::size_t for_feeds = events_a_write * store_.pressure->copying_feeds;
  copied_ = std::min(limit, copied_ + stored + for_feeds * std::max(stored, bytes));
  // A script holds every partition anyway.
  return stated_ + copied_ <= *room_ && (traits & may_grow) == 0;
}

void Allowance::publish() {
  if (stated_ == 0 || published_ > 0) return;
  published_ = stated_ + copied_;
  store_.pressure->promised += published_;
  store_.pressure->holes.note_writes(store_, stated_);
}

void Allowance::release() {
  if (published_ > 0) store_.pressure->promised -= published_;
  room_.reset();
  stated_ = copied_ = published_ = 0;
}

}  // namespace mayfly::store
