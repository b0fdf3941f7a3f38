#include <catch2/catch.hpp>

#include "tests/simulation/simulation.h"

using namespace mayfly;
using namespace mayfly::test;
using Catch::Contains;

namespace {

const std::string sample = MAYFLY_DUMPS "/valkey-9.1.rdb";
const std::string none = integer(0);
const std::string all = integer(28);

/// Returns the refusal, if there is one.
std::string start(Simulation& simulation, const std::string& dump) {
  simulation.settings.import_rdb = dump;
  try {
    simulation.restart(1 + simulation.dice.below(4));
    return "";
  } catch (const std::runtime_error& refusal) {
    return refusal.what();
  }
}

}  // namespace

TEST_CASE("a power cut at any point of an import leaves all of it or nothing") {
  const bool used_before = GENERATE(false, true);
  Simulation simulation(1, GENERATE(1U, 2U, 3U));
  bool served = false;
  for (std::size_t operations = 0; !served; ++operations) {
    CAPTURE(used_before, operations);
    simulation.kill();
    simulation.folder = std::make_unique<MemoryFolder>();
    if (used_before) {
      REQUIRE(start(simulation, "").empty());
      REQUIRE(simulation.run("SET old 1") == ok);
      REQUIRE(simulation.run("FLUSHALL") == ok);
      simulation.kill();
    }
    simulation.folder->halt_after(operations);
    served = start(simulation, sample).empty();
    simulation.cut_power();

    REQUIRE(start(simulation, "").empty());
    if (!served && simulation.run("DBSIZE") == none) REQUIRE(start(simulation, sample).empty());
    REQUIRE(simulation.run("DBSIZE") == all);
  }
}

TEST_CASE("an import that does not fit on the disk is refused and leaves no file") {
  Simulation simulation(1);
  simulation.kill();
  simulation.folder->capacity = 10'000;
  CHECK_THAT(start(simulation, sample), Contains("No space left"));
  CHECK(simulation.folder->list().empty());
}

TEST_CASE("clients get LOADING until the import is on disk") {
  Simulation simulation(1);
  simulation.settings.import_rdb = sample;
  simulation.restart(2, Simulation::Load::while_serving);
  MemoryClient& client = simulation.connect();
  CHECK_THAT(simulation.run(client, "GET plain"), Catch::StartsWith("-LOADING"));
  CHECK(simulation.run(client, "GET plain") == bulk("hello"));
}
