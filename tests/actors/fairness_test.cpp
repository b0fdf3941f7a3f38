#include <catch2/catch.hpp>

#include "tests/simulation/simulation.h"

namespace mayfly::test {
namespace {

void turn_only(Simulation& simulation, std::size_t core) {
  for (int i = 0; i < 8; ++i)
    simulation.engine().core(static_cast<store::CoreId>(core)).turn(false);
}

TEST_CASE("a quick request needs no other core, and one that may be slow runs at its key's") {
  Simulation simulation(2);
  MemoryClient& other = simulation.connect();
  const std::string key = simulation.key_in(0);
  simulation.settle();

  other.write("RPUSH " + key + " a");
  turn_only(simulation, 1);
  CHECK(other.take() == Words{integer(1)});

  other.write("LRANGE " + key + " 0 -1");
  turn_only(simulation, 1);
  CHECK(other.take().empty());
  simulation.settle();
  CHECK(other.take() == Words{bulks({"a"})});
}

TEST_CASE("clients with large replies share no batch, even after a turn with nothing to read") {
  Simulation simulation(1);
  simulation.run("SETRANGE large 300000 v");
  std::array<MemoryClient*, 8> clients{};
  for (MemoryClient*& client : clients) client = &simulation.connect();
  simulation.settle();
  const auto answered_in_one_turn = [&] {
    for (MemoryClient* client : clients) client->write("GET large");
    simulation.engine().core({}).turn(false);
    std::size_t answered = 0;
    for (MemoryClient* client : clients) answered += client->take().size();
    simulation.settle();
    for (MemoryClient* client : clients) client->take();
    return answered;
  };

  CHECK(answered_in_one_turn() == 4);
  for (MemoryClient* client : clients) client->wake();
  simulation.settle();
  CHECK(answered_in_one_turn() == 1);
}

TEST_CASE("a large batch leaves even a short lane to its own core, if that is awake") {
  Simulation simulation(2);
  MemoryClient& other = simulation.connect();
  const auto send_batch = [&](int own_requests) {
    for (int i = 0; i < own_requests; ++i) other.write("GET " + simulation.key_in(1));
    other.write("GET " + simulation.key_in(0));
    turn_only(simulation, 1);
    return other.take().size();
  };
  simulation.settle();

  CHECK(send_batch(63) == 64);
  CHECK(send_batch(64) == 0);
  simulation.settle();
  CHECK(other.take().size() == 65);
}

TEST_CASE("a killed client changes nothing after the kill") {
  Rig rig;
  rig.run("PING", 2);
  CHECK(rig.run("CLIENT KILL ID 2") == integer(1));
  CHECK(rig.run("INCR n", 2) == error("ERR This client was killed"));
  CHECK(rig.run("GET n") == null);
}

TEST_CASE("a transaction whose reply passes the output limit still runs whole") {
  Rig rig(GENERATE(1U, 4U));
  rig.send({"SET", "big", std::string(3000, 'v')});
  rig.run("CONFIG SET client-output-buffer-limit 'normal 4000 0 0'");
  for (const char* line : {"MULTI", "GET big", "GET big", "GET big", "GETEX big EX 50", "INCR n"}) {
    rig.run(line);
  }
  CHECK_THAT(rig.run("EXEC"),
             Catch::EndsWith(
                 error("ERR reply exceeds client-output-buffer-limit") +
                 error("ERR the command ran, but its reply exceeds client-output-buffer-limit") +
                 integer(1)));
  CHECK(rig.run("TTL big") == integer(50));
}

TEST_CASE("a SCAN cursor from a server with more threads ends the scan") {
  Rig rig(2);
  CHECK(rig.run("SCAN 999") == "*2\r\n" + bulk("0") + bulks({}));
}

}  // namespace
}  // namespace mayfly::test
