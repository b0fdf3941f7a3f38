#pragma once

#include "tests/durability/workload.h"
#include "tests/simulation/simulation.h"

namespace mayfly::test {

/// A simulated server that starts on an empty folder.
class Stored : public Simulation {
 public:
  /// `flags` alternate between a setting's name and its value.
  explicit Stored(std::size_t cores = 2, std::uint64_t seed = 1, const std::string& flags = "")
      : Simulation(1, seed) {
    start(cores, flags);
  }

  /// Restarts with these settings changed.
  void start(std::size_t cores, const std::string& flags) {
    kill();
    settings.files_fixed.reset();
    const Words words = words_of(flags);
    for (std::size_t i = 0; i < words.size(); i += 2) {
      store::setting_named(words[i])->set(settings, words[i + 1]);
    }
    restart(cores);
  }

  std::string send(const Words& request) {
    MemoryClient& client = connect();
    client.write_words(request);
    settle();
    return client.take().at(0);
  }
  std::string describe() { return send(describe_store); }

  /// A value from INFO's persistence section.
  std::string info(const std::string& field) {
    const std::string text = run("INFO persistence");
    const std::size_t start = text.find("\n" + field + ":") + field.size() + 2;
    return text.substr(start, text.find('\r', start) - start);
  }

  store::Instant now() const { return std::chrono::floor<store::Millis>(clock.wall()); }
};

}  // namespace mayfly::test
