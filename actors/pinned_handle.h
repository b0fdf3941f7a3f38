#pragma once

#include <caf/actor.hpp>
#include <caf/actor_system.hpp>
#include <concepts>

namespace mayfly::actors {

class PinnedActor;

/// A handle that can only be to a PinnedActor, so that it may be invited.
class PinnedHandle : public caf::actor {
 public:
  template <std::derived_from<PinnedActor> Actor, class... Arguments>
  static PinnedHandle spawn(caf::actor_system& system, Arguments&... arguments) {
    return PinnedHandle(system.spawn<Actor>(arguments...));
  }

 private:
  explicit PinnedHandle(caf::actor spawned) : caf::actor(std::move(spawned)) {}
};

}  // namespace mayfly::actors
