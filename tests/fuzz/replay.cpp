// Runs every target on its seeds, and on the inputs that once broke it.

#include <iostream>

#include "tests/fuzz/target.h"

int main() {
  using namespace mayfly::fuzz;
  for (const Target* target :
       {&requests_target, &replies_target, &globs_target, &commands_target, &scripts_target,
        &patterns_target, &log_target, &snapshot_target, &rdb_target, &config_target}) {
    const Inputs seeds = target->seeds();
    const Inputs findings = files_in("fuzz/findings/" + std::string(target->name));
    std::cerr << target->name << ": " << seeds.size() << " seeds, " << findings.size()
              << " findings\n";
    require(!seeds.empty(), "a target has seeds");
    for (const std::string& input : seeds) target->check(input);
    for (const std::string& input : findings) target->check(input);
  }
}
