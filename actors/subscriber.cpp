#include "actors/cast.h"
#include "actors/client.h"
#include "actors/engine.h"
#include "actors/ordered_actor.h"
#include "resp/reader.h"
#include "store/store.h"

namespace mayfly::actors {
namespace {

class Subscriber final : public OrderedActor<Post> {
 public:
  Subscriber(caf::actor_config& config, Core& core)
      : OrderedActor(config, core.loop(), core.engine().finished, number(core.id())), core_(core) {}

 private:
  void take_ready() override {
    const store::Persistence& persistence = core_.store().persistence;
    while (const Post* const post = ready()) {
      const auto is_safe = [&] { return post->depends_on <= persistence.safe; };
      int failure = 0;
      if (!is_safe()) {
        // Set before looking again, so that the log writer's news cannot slip between.
        core_.awaits_disk = true;
        failure = persistence.failure;
        if (is_safe()) {
          failure = 0;
        } else if (failure == 0) {
          return;
        }
      }
      const auto notices = take().notices;
      for (std::size_t i = 0; i < notices->size(); ++i) {
        failure == 0 ? deliver((*notices)[i]) : deliver_failure((*notices)[i], failure);
      }
      core_.engine().bytes_in_post -= notices->footprint();
    }
  }

  /// What a crash could undo is never shown: messages are dropped, and replies become errors.
  void deliver_failure(store::Notice notice, int failure) {
    if (notice.kind == store::Notice::Kind::push) return;
    resp::Buffer errors;
    while (resp::skip_reply(notice.bytes)) {
      resp::Writer(errors, resp::Protocol::resp2).error(store::unlogged_outcome(failure));
    }
    notice.bytes = errors.view();
    deliver(notice);
  }

  void deliver(const store::Notice& notice) {
    for (const store::ClientAddress recipient : notice.recipients) {
      if (Client* client = core_.find_client(recipient.id)) client->deliver(notice);
    }
  }

  Core& core_;
};

}  // namespace

caf::actor spawn_subscriber(caf::actor_system& system, Core& core) {
  return system.spawn<Subscriber>(core);
}

}  // namespace mayfly::actors
