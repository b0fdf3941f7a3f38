// The text of a configuration file. No file is opened: `include` is not followed.

#include "apps/server/config/apply.h"
#include "tests/fuzz/target.h"

namespace mayfly::fuzz {
namespace {

void check(std::string_view input) {
  store::Settings settings;
  try {
    config::apply(config::parse(input, "my.conf"), settings);
  } catch (const std::runtime_error& refusal) {
    return require(std::string_view(refusal.what()).starts_with("my.conf"),
                   "a refusal has a place");
  }
  for (const store::Setting& setting : store::all_settings()) {
    const std::string value = setting.get(settings);
    setting.set(settings, value);
    require_same(setting.get(settings), value, "a setting takes the value that it shows");
  }
}

Inputs seeds() {
  Inputs inputs{"\xEF\xBB\xBF# Note\r\n\tMaxMemory 50%\rsave 1 2\nsave ''\n'dir' \"a \\x41\"\n",
                "hz 10\ncluster-enabled no\nbind * -::1\nmaxmemroy 1gb\n"};
  for (const store::Setting& setting : store::all_settings()) {
    const std::string value(setting.default_value);
    inputs.push_back(std::string(setting.name) + " " + (value.empty() ? "''" : value));
  }
  return inputs;
}

}  // namespace

const Target config_target{"config", check, seeds};

}  // namespace mayfly::fuzz
