#include "drain.h"

namespace mayfly::bench {
namespace {

/// Sends one request at fixed times, whether or not earlier ones have been answered.
class Metronome {
 public:
  Metronome(const Address& address, std::string request, double per_second)
      : connection_(address), request_(std::move(request)), per_ms_(per_second / 1000) {}

  void send_due(double now) {
    for (; static_cast<double>(sent_) < now * per_ms_; ++sent_) connection_.send(request_);
  }

  /// Passes each reply that has arrived to `take`, with the time that its request was due.
  template <class Take>
  void collect(Take take) {
    if (!waiting()) return;
    connection_.receive();
    std::string_view rest = connection_.input().view();
    while (const auto reply = resp::read_token(rest)) {
      take(*reply, static_cast<double>(answered_++) / per_ms_);
    }
    connection_.input().consume(connection_.input().size() - rest.size());
  }

  bool waiting() const { return answered_ < sent_; }

 private:
  Connection connection_;
  std::string request_;
  double per_ms_;
  std::int64_t sent_ = 0;
  std::int64_t answered_ = 0;
};

}  // namespace

Figures watch_drain(const Address& address, const Schedule& schedule, double gets_per_second,
                    double timeout_seconds) {
  constexpr double counts_per_second = 200;
  Connection control(address);
  control.call({"SET", "probe", stored_value});
  const std::int64_t survivors = control.call({"DBSIZE"}).number - schedule.keys;
  if (survivors < 1) throw std::runtime_error("the server holds fewer keys than were planted");
  Metronome counts(address, "*1\r\n$6\r\nDBSIZE\r\n", counts_per_second);
  Metronome gets(address, "*2\r\n$3\r\nGET\r\n$5\r\nprobe\r\n", gets_per_second);

  Figures figures;
  std::vector<double> latencies;
  bool gone = false;
  schedule.sleep_until_nearly_due();
  // Spins, because waking from a sleep takes longer than the latencies being measured.
  while (!gone || gets.waiting()) {
    const double now = schedule.now();
    if (now > timeout_seconds * 1000) throw std::runtime_error("the keys were not gone in time");
    if (!gone) {
      gets.send_due(now);
      counts.send_due(now);
    }
    gets.collect([&](const resp::Token& reply, double due) {
      if (reply.text != stored_value) throw std::runtime_error("GET gave a wrong value");
      latencies.push_back(schedule.now() - due);
    });
    counts.collect([&](const resp::Token& reply, double /*due*/) {
      if (reply.type != resp::Type::integer) throw std::runtime_error("DBSIZE gave no number");
      if (gone || reply.number > survivors) return;
      gone = true;
      figures["gone_s"] = schedule.now() / 1000;
    });
  }
  control.call({"DEL", "probe"});
  add_latencies(figures, std::move(latencies));
  return figures;
}

}  // namespace mayfly::bench
