#pragma once

#include "tests/soak/gauge.h"
#include "tests/soak/line.h"
#include "tests/support/child_process.h"

namespace mayfly::test::soak {

/// One server process, from its start on a folder to its end.
class Life {
 public:
  /// Returns once the data is loaded.
  Life(const std::string& program, const std::string& folder, bool caf_has_tls);

  const Ports& ports() const { return ports_; }
  Line& line() { return *line_; }
  std::string log() const { return process_.log(); }
  std::int64_t info(const std::string& field);

  /// Waits until the server has let go of every other client, and of all that it held for them.
  void await_quiet();
  void read_gauges();
  const std::vector<Gauge>& gauges() const { return gauges_; }
  /// Throws unless it ends as that signal should make it.
  void end(int signal);

 private:
  std::size_t count_descriptors() const;

  Ports ports_;
  ServerProcess process_;
  std::unique_ptr<Line> line_;
  std::size_t descriptors_at_start_;
  std::vector<Gauge> gauges_;
};

}  // namespace mayfly::test::soak
