#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "figures.h"

namespace mayfly::bench {

inline void print(const Figures& figures) {
  const char* separator = "{";
  for (const auto& [name, value] : figures) {
    fmt::print("{}\"{}\": {}", std::exchange(separator, ", "), name, value);
  }
  fmt::print("}}\n");
}

/// Runs the mode that the arguments choose, and returns the exit status.
inline int run_program(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", app.get_name(), error.what());
    return 1;
  }
  return 0;
}

}  // namespace mayfly::bench
