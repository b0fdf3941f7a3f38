#include "apps/server/config/protection.h"

#include <catch2/catch.hpp>

#include "tests/support/rig.h"

namespace mayfly::test {
namespace {

using Catch::Contains;

TEST_CASE("only loopback may do without a password") {
  const auto [addresses, exposed] = GENERATE(table<std::string, bool>({
      {"127.0.0.1 -::1", false},
      {"127.8.9.10", false},
      {"localhost", false},
      {"0.0.0.0", true},
      {"0", true},
      {"::", true},
      {"* -::*", true},
      {"127.0.0.1 -192.0.2.1", true},
  }));
  CAPTURE(addresses);
  store::Settings settings;
  store::setting_named("bind")->set(settings, addresses);
  SECTION("as it is") {
    if (exposed) CHECK_THROWS_WITH(config::protect(settings), Contains("--protected-mode no"));
    if (!exposed) CHECK_NOTHROW(config::protect(settings));
  }
  SECTION("with a password") {
    settings.password.set("sesame");
    config::protect(settings);
    CHECK(settings.needs_password == exposed);
  }
  SECTION("with protected-mode no") {
    settings.protected_mode = false;
    config::protect(settings);
    CHECK_FALSE(settings.needs_password);
  }
}

TEST_CASE("a server that needs a password can change it, but not drop it") {
  Rig rig;
  rig.settings.needs_password = true;
  CHECK_THAT(rig.run("CONFIG SET maxclients 5 requirepass ''"), Contains("protected-mode"));
  CHECK(rig.settings.maxclients != 5);
  CHECK_THAT(rig.run("CONFIG SET protected-mode no"), Contains("immutable"));
  CHECK(rig.run("CONFIG SET requirepass other") == ok);
}

}  // namespace
}  // namespace mayfly::test
