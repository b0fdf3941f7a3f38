#include "schedule.h"

#include <fmt/core.h>

#include <thread>

#include "resp/numbers.h"
#include "resp/writer.h"

namespace mayfly::bench {
namespace {

std::int64_t unix_ms_in(Clock::duration delay) {
  const auto then = std::chrono::system_clock::now().time_since_epoch() + delay;
  return std::chrono::duration_cast<std::chrono::milliseconds>(then).count();
}

void write_keys(Connection& connection, const Schedule& schedule, std::int64_t count) {
  constexpr std::int64_t batch = 1000;
  resp::Buffer requests;
  resp::Writer writer(requests, resp::Protocol::resp2);
  std::int64_t answered = 0;
  for (std::int64_t key = 0; key < count; ++key) {
    writer.bulks(std::initializer_list<std::string_view>{
        "SET", fmt::format("{}{:012}", due_prefix, key), stored_value, "PXAT",
        resp::NumberText(schedule.deadline(key)).view()});
    const bool last = key + 1 == count;
    if (key % batch != 0 && !last) continue;
    connection.send(requests.view());
    requests.clear();
    // One batch stays in flight, so that both sides work at once.
    for (; answered <= (last ? key : key - batch); ++answered) {
      if (connection.read().text != "OK") throw std::runtime_error("SET did not answer OK");
    }
  }
}

}  // namespace

double Schedule::now() const {
  const auto start = std::chrono::milliseconds(start_ms);
  return Milliseconds(std::chrono::system_clock::now().time_since_epoch() - start).count();
}

void Schedule::require_ahead() const {
  if (now() >= 0) throw std::runtime_error("the first deadline came before the keys were ready");
}

void Schedule::sleep_until_nearly_due() const {
  require_ahead();
  std::this_thread::sleep_for(Milliseconds(-now() - 20));
}

Figures plant(const Address& address, Schedule schedule) {
  using namespace std::chrono_literals;
  Connection connection(address);
  // A rehearsal on a tenth of the keys tells how long all will take; twice that is allowed.
  const auto start = Clock::now();
  schedule.start_ms = unix_ms_in(1h);
  write_keys(connection, schedule, schedule.keys / 10);
  schedule.start_ms = unix_ms_in((Clock::now() - start) * 20 + 500ms);
  write_keys(connection, schedule, schedule.keys);
  schedule.require_ahead();
  return {{"start_ms", static_cast<double>(schedule.start_ms)}};
}

}  // namespace mayfly::bench
