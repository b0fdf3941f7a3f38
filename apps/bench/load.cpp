#include "load.h"

#include <sys/epoll.h>

#include <ctime>
#include <deque>
#include <system_error>

#include "pipeline.h"
#include "subscriber.h"

namespace mayfly::bench {
namespace {

/// Past this many batches only a new worst latency is kept.
constexpr std::size_t most_samples = 16 * 1024 * 1024;

struct Client {
  Connection connection;
  Pipeline pipeline;
  Clock::time_point sent;
};

class Run {
 public:
  Run(const Address& address, const Load& load, const Operation& operation) : load_(load) {
    latencies_.reserve(most_samples);
    clients_.reserve(load.connections);
    while (clients_.size() < load.connections) {
      clients_.push_back({Connection(address), Pipeline(operation, load.pipeline), {}});
      Client& client = clients_.back();
      // Keeps the cost of being accepted out of the first batch's latency.
      load.resp3 ? client.connection.call({"HELLO", "3"}) : client.connection.call({"PING"});
      watch(client.connection);
    }
    while (!load.subscription.empty() && subscribers_.size() < load.subscribers) {
      watch(subscribers_.emplace_back(address, load.subscription).connection());
    }
  }

  Figures measure() {
    const std::clock_t cpu_before = std::clock();
    const auto start = Clock::now();
    end_ = start + std::chrono::duration_cast<Clock::duration>(Seconds(load_.seconds));
    for (Client& client : clients_) send_batch(client, Clock::now());

    std::vector<epoll_event> events(watched_);
    while (in_flight_ > 0) {
      const int ready = epoll_wait(poller_.number(), events.data(), static_cast<int>(events.size()),
                                   std::chrono::milliseconds(patience).count());
      if (ready == 0) throw std::runtime_error("the server stopped answering");
      for (auto event = events.begin(); event < events.begin() + std::max(ready, 0); ++event) {
        const std::size_t index = event->data.u64;
        index < clients_.size() ? serve(clients_[index])
                                : subscribers_[index - clients_.size()].hear();
      }
    }
    for (Subscriber& subscriber : subscribers_) subscriber.ask_for_end();
    for (Subscriber& subscriber : subscribers_) subscriber.hear_to_end();

    Figures figures{
        {"operations", static_cast<double>(issued_)},
        {"elapsed_s", Seconds(Clock::now() - start).count()},
        {"client_cpu_s", static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC}};
    figures["operations_per_s"] = figures["operations"] / figures["elapsed_s"];
    add_latencies(figures, std::move(latencies_));
    return figures;
  }

 private:
  /// Connections are numbered in the order of these calls.
  void watch(const Connection& connection) {
    epoll_event interest{.events = EPOLLIN, .data = {.u64 = watched_++}};
    if (epoll_ctl(poller_.number(), EPOLL_CTL_ADD, connection.descriptor(), &interest) != 0) {
      throw std::system_error(errno, std::generic_category(), "epoll_ctl");
    }
  }

  void send_batch(Client& client, Clock::time_point now) {
    const std::size_t count = std::min<std::uint64_t>(load_.pipeline, load_.count - issued_);
    if (count == 0 || now >= end_) return;
    client.sent = now;
    client.connection.send(client.pipeline.prepare(load_.first + issued_, count));
    issued_ += count;
    ++in_flight_;
  }

  void serve(Client& client) {
    if (client.connection.receive() == 0) return;
    if (!client.pipeline.check(client.connection.input())) return;
    --in_flight_;
    const auto now = Clock::now();
    const double latency = Milliseconds(now - client.sent).count();
    if (latencies_.size() < most_samples) {
      latencies_.push_back(latency);
    } else {
      latencies_.back() = std::max(latencies_.back(), latency);
    }
    send_batch(client, now);
  }

  Load load_;
  Descriptor poller_{epoll_create1(0), "epoll_create1"};
  std::vector<Client> clients_;
  std::deque<Subscriber> subscribers_;
  std::size_t watched_ = 0;
  std::vector<double> latencies_;
  Clock::time_point end_;
  std::uint64_t issued_ = 0;
  std::size_t in_flight_ = 0;
};

}  // namespace

Figures run_load(const Address& address, const Load& load, const Operation& operation) {
  return Run(address, load, operation).measure();
}

}  // namespace mayfly::bench
