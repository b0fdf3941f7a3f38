#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <fstream>

#include "job.h"

namespace mayfly::cli {
namespace {

constexpr const char* footer =
    R"(With a command, as in `mayfly-cli GET order:1`, runs it. With none, shows a prompt, or runs
each line of standard input.

Exit status: 0 success, 1 an error reply, 2 no connection to the server, 3 bad usage, input or output.)";

void add_format(CLI::App& app, Job& job) {
  const auto raw = [&job] {
    if (isatty(STDOUT_FILENO) != 0) throw CLI::ValidationError("--raw is not for a terminal");
    job.format = Format::raw;
  };
  app.add_flag_callback("--raw", raw, "Print strings unescaped, to a file or pipe")
      ->excludes(app.add_flag_callback(
          "--json", [&job] { job.format = Format::json; }, "Print one JSON value a line"));
}

std::string password_in(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("cannot read a password from " + path);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

void add_access(CLI::App& app, client::Options& server) {
  app.add_option("-a,--password", server.password,
                 "The password, which `ps` shows. Better: MAYFLY_REQUIREPASS, or a file")
      ->excludes(app.add_option_function<std::string>(
          "--password-file",
          [&server](const std::string& path) { server.password = password_in(path); },
          "A file whose first line is the password"));

  const auto tls = [&server]() -> client::Tls& {
    return server.tls ? *server.tls : server.tls.emplace();
  };
  app.add_flag_callback("--tls", tls, "Use TLS, as each of the next four also does");
  const auto add = [&](const char* flag, std::string client::Tls::* member, const char* help) {
    app.add_option_function<std::string>(
        flag, [tls, member](const std::string& value) { tls().*member = value; }, help);
  };
  add("--cacert", &client::Tls::ca_file, "Trust these authorities instead of the system's");
  add("--cert", &client::Tls::cert_file, "The client's certificate");
  add("--key", &client::Tls::key_file, "That certificate's key");
  add("--sni", &client::Tls::server_name, "The name in the server's certificate, if not the host");
}

void add_shared(CLI::App& app, Job& job) {
  app.add_option("-h,--host", job.server.host, "The server's host")->capture_default_str();
  app.add_option("-p,--port", job.server.port, "The server's --caf-port")->capture_default_str();
  app.add_option("-n,--database", job.server.database, "The database")->capture_default_str();
  add_access(app, job.server);
  add_format(app, job);
}

std::string check_count(const std::string& text) {
  std::uint64_t count = 0;
  return absl::SimpleAtoi(text, &count) && count > 0 ? "" : "must be a whole number, 1 or more";
}

CLI::App& add_subscription(CLI::App& app, Job& job, Job::Kind kind, const std::string& name,
                           const std::string& help) {
  CLI::App& mode = *app.add_subcommand(name, help);
  mode.callback([&job, kind] { job.kind = kind; });
  add_shared(mode, job);
  mode.add_option("--count", job.count, "Exit after this many")->check(check_count);
  return mode;
}

void add_subscriptions(CLI::App& app, Job& job) {
  auto& watch = add_subscription(app, job, Job::Kind::watch, "watch", "Show keys' events");
  watch.add_option("pattern", job.subject, "A glob pattern of keys")->capture_default_str();
  watch.add_option("--events", job.events, "Only these, as in expired,del")
      ->delimiter(',')
      ->allow_extra_args(false);
  watch.add_flag("--all-databases", job.all_databases, "In every database");

  auto& tail = add_subscription(app, job, Job::Kind::tail, "tail", "Follow a feed or stream");
  tail.add_option("feed", job.subject, "Its key")->required();
  auto* group =
      tail.add_option("--group", job.group, "Read and acknowledge in this consumer group");
  tail.add_option("--consumer", job.consumer, "The name in the group")
      ->capture_default_str()
      ->needs(group);

  add_subscription(app, job, Job::Kind::listen, "listen", "Show published messages")
      .add_option("pattern", job.subject, "A glob pattern of channels")
      ->capture_default_str();
}

Exit run(int argc, char** argv) {
  Job job;
  if (const char* const password = std::getenv("MAYFLY_REQUIREPASS"))
    job.server.password = password;
  CLI::App app("Runs commands on a Mayfly server and shows its events.", "mayfly-cli");
  app.set_help_flag("--help", "Print this help");
  app.set_version_flag("--version", "mayfly-cli " MAYFLY_VERSION);
  add_shared(app, job);
  add_subscriptions(app, job);
  // Only now, or the subcommands would inherit these.
  app.footer(footer)->require_subcommand(0, 1)->prefix_command();
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    app.exit(success);
    return Exit::success;
  }
  job.words = app.remaining();
  if (!job.words.empty() &&
      (job.words.front().starts_with('-') || job.kind != Job::Kind::commands)) {
    throw CLI::ExtrasError({job.words.front()});
  }
  return run(job);
}

}  // namespace
}  // namespace mayfly::cli

int main(int argc, char** argv) {
  using namespace mayfly::cli;
  try {
    return static_cast<int>(run(argc, argv));
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "mayfly-cli: {}\n", harmless(error.what()));
    return static_cast<int>(Exit::misuse);
  }
}
