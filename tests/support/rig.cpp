#include "tests/support/rig.h"

#include "resp/reader.h"
#include "resp/words.h"
#include "store/commands/pubsub.h"
#include "store/limit/room.h"
#include "store/run/admission.h"
#include "store/run/blocking.h"
#include "store/run/lanes.h"
#include "store/store.h"

namespace mayfly::test {
namespace {

constexpr int recorder = 1000;

template <class Write>
std::string encoded(Write write) {
  resp::Buffer buffer;
  resp::Writer out(buffer, resp::Protocol::resp2);
  write(out);
  return std::string(buffer.view());
}

}  // namespace

Words words_of(std::string line) {
  std::vector<std::string_view> words;
  if (!resp::split_words(line, words)) throw std::invalid_argument("unbalanced quotes");
  return {words.begin(), words.end()};
}

std::string bulk(std::string_view text) {
  return encoded([&](auto& out) { out.bulk(text); });
}
std::string bulks(const Words& texts) {
  return encoded([&](auto& out) { out.bulks(texts); });
}
std::string integer(std::int64_t value) {
  return encoded([&](auto& out) { out.integer(value); });
}
std::string error(std::string_view text) {
  return encoded([&](auto& out) { out.error(text); });
}

struct Rig::Client {
  store::Session session;
  std::string mail;
  bool closed = false;
};

class Rig::Host : public store::Host {
 public:
  explicit Host(Rig& rig) : rig_(rig) {}

  store::ProcessFacts facts() const override { return {.clients = rig_.clients_.size()}; }
  void settings_changed() override {}
  void snapshot_wanted() override {}
  void shut_down() override { rig_.shut_down = true; }
  std::chrono::steady_clock::time_point steady_time() const override {
    return rig_.steady_time_ += rig_.steady_step;
  }
  void serve_while_busy(store::CoreId) override {
    if (rig_.while_busy) rig_.while_busy();
  }

 private:
  Rig& rig_;
};

Rig::Rig(std::size_t partitions)
    : host_(std::make_unique<Host>(*this)),
      store_(std::make_unique<store::Store>(partitions, settings, *host_)) {}

Rig::~Rig() = default;

Rig::Client& Rig::client(int number) {
  auto& found = clients_[number];
  if (found == nullptr) {
    found = std::make_unique<Client>();
    const auto id = static_cast<std::uint64_t>(number);
    found->session.address = {id, static_cast<store::CoreId>(id % store_->partition_count())};
  }
  return *found;
}

std::string Rig::pipeline(const std::vector<Words>& requests, int number) {
  store::Session& session = client(number).session;
  resp::Buffer replies;
  for (auto next = requests.begin(); next != requests.end();) {
    if (session.waiter != nullptr) throw std::logic_error("the client is blocked");
    store::Batch batch(*store_, session.address.core);
    for (bool more = true; more && next != requests.end(); ++next) {
      const std::size_t first_arg = batch.args.size();
      batch.args.insert(batch.args.end(), next->begin(), next->end());
      more = store::admit(batch, session, first_arg);
    }
    run_batch(batch);
    batch.move_replies(0, batch.requests.size(), replies);
    if (session.waiter == nullptr) session.contest.reset();
  }
  return std::string(replies.view());
}

void Rig::run_batch(store::Batch& batch) {
  batch.occasion.time = now_;
  batch.plan();
  batch.replan_for_waiters();
  for (const auto& [number, each] : clients_) {
    if (!batch.wants_clients) break;
    auto& facts = batch.lane(each->session.address.core).clients.emplace_back(each->session);
    facts.blocked = each->session.waiter != nullptr;
  }
  for (const store::CoreId partition : batch.partitions())
    run_before_loan(batch, partition, partition);
  if (batch.lenders().any()) run_loan(batch, batch.origin());
  for (const store::CoreId partition : batch.partitions()) {
    if (batch.lends(partition)) run_after_loan(batch, partition, partition);
  }

  using Kind = store::Notice::Kind;
  for (const store::Notice& notice : batch.merged_notices({})) {
    for (const store::ClientAddress address : notice.recipients) {
      Client& to = client(static_cast<int>(address.id));
      const std::size_t start = to.mail.size();
      to.mail += notice.bytes;
      to.closed |= notice.kind == Kind::close;
      if (notice.kind == Kind::push && notice.bytes.starts_with('*') &&
          to.session.protocol == resp::Protocol::resp3) {
        to.mail[start] = '>';
      } else if (notice.kind == Kind::last_reply) {
        to.session.waiter.reset();
        to.session.contest.reset();
      } else if (notice.kind == Kind::retry && to.session.waiter != nullptr) {
        send_for_waiter(to, store::retry_waiting);
      }
    }
  }
  if (!batch.awaits_delivery()) return;
  store::Batch delivery(*store_, batch.origin());
  delivery.task = [](store::Workspace&) {};
  run_batch(delivery);
}

void Rig::run_internal(Client& from, const store::Command& command, store::Args args) {
  store::Batch batch(*store_, from.session.address.core);
  store::admit_internal(batch, from.session, command, args);
  run_batch(batch);
}

void Rig::send_for_waiter(Client& from, const store::Command& command) {
  const auto waiter = from.session.waiter;
  run_internal(from, command, waiter->all_keys());
}

std::string Rig::take_mail(int number) { return std::exchange(client(number).mail, {}); }

store::Session& Rig::session(int number) { return client(number).session; }

bool Rig::was_closed(int number) const { return clients_.at(number)->closed; }

void Rig::advance(store::Millis time) {
  now_ += time;
  for (const auto& [number, each] : clients_) {
    const auto& waiter = each->session.waiter;
    if (waiter != nullptr && waiter->timeout < now_) send_for_waiter(*each, store::give_up_waiting);
  }
}

void Rig::reap_slice(std::size_t budget) {
  if (outlook_of(store_->shard({})).shedding) {
    store::Batch batch(*store_, {});
    batch.task = store::shed;
    run_batch(batch);
  }
  for (std::size_t i = 0; i < store_->partition_count(); ++i) {
    store::Batch batch(*store_, static_cast<store::CoreId>(i));
    batch.sample = store::Sample{budget};
    run_batch(batch);
  }
}

void Rig::reap() {
  const auto has_work = [this](const store::Shard& shard) {
    const store::Outlook outlook = outlook_of(shard);
    return outlook.untidy || outlook.earliest_deadline < now_;
  };
  while (std::ranges::any_of(store_->shards(), has_work)) reap_slice(512);
}

void Rig::record_events() {
  constexpr std::string_view everything[] = {"1", "*", "*"};
  run_internal(client(recorder), store::add_tap, everything);
}

Words Rig::take_events() {
  const std::string mail = take_mail(recorder);
  std::string_view rest = mail;
  Words events;
  while (const auto push = resp::read_reply(rest)) {
    events.push_back(push->elements[2].text + " " + push->elements[3].text);
  }
  return events;
}

}  // namespace mayfly::test
