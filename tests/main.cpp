#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

#include "store/hashing.h"

int main(int argc, char* argv[]) {
  Catch::Session session;
  if (const int status = session.applyCommandLine(argc, argv); status != 0) return status;
  // A run repeats the last, unless --rng-seed asks for other hashes and picks.
  mayfly::store::seed_chance(session.configData().rngSeed);
  return session.run();
}
