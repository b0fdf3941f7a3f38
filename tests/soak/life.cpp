#include "tests/soak/life.h"

#include <filesystem>
#include <fstream>
#include <set>

#include "tests/support/socket_client.h"
#include "tests/support/waiting.h"

namespace mayfly::test::soak {
namespace {

/// Returns the path of a file that holds a certificate and its key.
std::string certificate_in(const std::string& folder) {
  std::string path = folder + "/server.pem";
  if (std::filesystem::exists(path)) return path;
  Words command = words_of(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=soak "
      "-addext subjectAltName=IP:127.0.0.1");
  command.insert(command.end(), {"-keyout", path, "-out", path});
  ChildProcess openssl(command);
  if (openssl.wait() != 0) throw std::runtime_error(openssl.log());
  return path;
}

Ports choose_ports(const std::string& folder, bool caf_has_tls) {
  std::set<std::uint16_t> distinct;
  while (distinct.size() < 4) distinct.insert(free_port());
  auto port = distinct.begin();
  return {*port++, *port++, *port++, *port++, caf_has_tls, certificate_in(folder)};
}

Words flags_for(const Ports& ports, const std::string& folder) {
  Words flags = words_of(
      "--threads 4 --notify-keyspace-events KEA --auto-aof-rewrite-min-size 4mb "
      "--client-output-buffer-limit 'pubsub 4mb 0 0' --tls-auth-clients no");
  flags.insert(flags.end(),
               {"--dir", folder + "/data", "--http-port", std::to_string(ports.http),
                "--requirepass", password, "--caf-port", std::to_string(ports.caf), "--caf-tls",
                ports.caf_has_tls ? "yes" : "no", "--tls-port", std::to_string(ports.tls),
                "--tls-cert-file", ports.certificate, "--tls-key-file", ports.certificate});
  return flags;
}

bool is_sanitized(pid_t process) {
  std::ifstream maps("/proc/" + std::to_string(process) + "/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.contains("san.so")) return true;
  }
  return false;
}

}  // namespace

Life::Life(const std::string& program, const std::string& folder, bool caf_has_tls)
    : ports_(choose_ports(folder, caf_has_tls)),
      process_(program, flags_for(ports_, folder), ports_.resp),
      line_(open_line(ports_, Way::resp2)),
      gauges_{{"used_memory", 1 << 20}} {
  await_that("the server has loaded and is idle", [&] {
    return info("loading") + info("rdb_bgsave_in_progress") == 0 && info("connected_clients") == 1;
  });
  descriptors_at_start_ = count_descriptors();
  // A sanitizer keeps freed memory. ASan looks for leaks itself, at each clean exit.
  if (!is_sanitized(process_.pid())) gauges_.push_back({"used_memory_rss", 32 << 20});
}

std::int64_t Life::info(const std::string& field) {
  const std::string text = line_->run("INFO").text;
  const std::size_t place = text.find("\n" + field + ":");
  if (place == std::string::npos) throw Fault("INFO has no " + field);
  return std::stoll(text.substr(place + field.size() + 2));
}

void Life::await_quiet() {
  await_that("the other clients are gone", [&] { return info("connected_clients") == 1; });
  for (const char* field : {"blocked_clients", "pubsub_channels", "pubsub_patterns"}) {
    await_that(field + std::string(" is 0"), [&] { return info(field) == 0; });
  }
  await_that("the server has no more descriptors than at its start",
             [&] { return count_descriptors() <= descriptors_at_start_; });
}

void Life::read_gauges() {
  line_->run("EVAL \"for db = 0, 1 do redis.call('SELECT', db) redis.call('FLUSHDB') end\" 0");
  await_that("the server is idle", [&] {
    return info("lazyfree_pending_objects") + info("rdb_bgsave_in_progress") == 0;
  });
  for (Gauge& gauge : gauges_) gauge.readings.push_back(info(gauge.name));
}

void Life::end(int signal) {
  const int status = process_.stop(signal);
  if (status != (signal == SIGKILL ? 128 + SIGKILL : 0)) {
    throw Fault("the server ended with status " + std::to_string(status));
  }
}

std::size_t Life::count_descriptors() const {
  std::size_t count = 0;
  const std::string all = "/proc/" + std::to_string(process_.pid()) + "/fd";
  for (const auto& descriptor : std::filesystem::directory_iterator(all)) {
    std::error_code closed_since;
    const std::string target = std::filesystem::read_symlink(descriptor, closed_since);
    // ThreadSanitizer opens its own file at its first report.
    if (!target.contains("/tsan-report.")) ++count;
  }
  return count;
}

}  // namespace mayfly::test::soak
