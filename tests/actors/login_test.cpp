#include <catch2/catch.hpp>

#include "store/shared/settings.h"
#include "tests/simulation/simulation.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;
using store::origin_of;

struct Guarded : Simulation {
  Guarded() : Simulation(2) { run("CONFIG SET requirepass secret"); }

  MemoryClient& visit(std::string_view address) {
    actors::Core& core = engine().core({});
    visitors.push_back(std::make_shared<MemoryClient>(core, *actors::take_seat(core), address));
    core.adopt(visitors.back());
    return *visitors.back();
  }

  std::vector<std::shared_ptr<MemoryClient>> visitors;
};

TEST_CASE("neither a pipeline nor a new connection speeds up guessing") {
  Guarded sim;
  MemoryClient& guesser = sim.visit("10.0.0.1:1000");
  for (int i = 0; i < 1000; ++i) guesser.write("AUTH wrong");
  sim.advance(5s, 50ms);
  CHECK(guesser.take().size() == 11);

  // Silence tells nothing, since the right password waits as long.
  MemoryClient& same_place = sim.visit("10.0.0.1:1001");
  CHECK(sim.run(same_place, "AUTH secret").empty());
  CHECK(sim.run(sim.visit("10.0.0.1:1002"), "HELLO 3 AUTH default wrong").empty());
  CHECK(sim.run("PING") == "+PONG\r\n");
  sim.advance(2s, 50ms);
  CHECK(same_place.take() == Words{ok});
  CHECK(sim.run(same_place, "PING") == "+PONG\r\n");

  sim.advance(3s, 50ms);
  CHECK(guesser.closed());
  CHECK_FALSE(same_place.closed());
  sim.advance(62s, 1s);
  CHECK(sim.run(sim.visit("10.0.0.1:1003"), "AUTH secret") == ok);
}

TEST_CASE("an origin is an IPv4 address or an IPv6 network, however it is written") {
  CHECK(origin_of("10.0.0.1:80") == origin_of("10.0.0.1"));
  CHECK(origin_of("::ffff:10.0.0.1") == origin_of("10.0.0.1"));
  CHECK(origin_of("10.0.0.1:80") != origin_of("10.0.0.2:80"));
  CHECK(origin_of("[2001:db8::1]:80") == origin_of("2001:db8::2"));
  CHECK(origin_of("[2001:db8::1]:80") != origin_of("2001:db8:0:1::1"));
}

TEST_CASE("wrong guesses delay their own origin only") {
  store::Password password;
  password.set("secret");
  for (int i = 0; i < 1000; ++i) password.check("wrong", store::Origin{1}, {});
  CHECK(password.delay(store::Origin{1}, {}) == store::Password::longest_delay);
  CHECK(password.delay(store::Origin{2}, {}) == 0ms);
}

TEST_CASE("no setting that names a file can change at run time") {
  for (const store::Setting& setting : store::all_settings()) {
    CAPTURE(setting.name);
    if (setting.is(store::Setting::path)) CHECK(setting.change == store::Setting::Change::at_start);
  }
}

}  // namespace
}  // namespace mayfly::test
