#include "job.h"

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <caf/actor_system_config.hpp>
#include <iostream>

#include "input.h"
#include "line_editor.h"
#include "resp/words.h"

namespace mayfly::cli {
namespace {

using namespace client;

bool is(const std::vector<std::string>& words, const char* name) {
  return absl::EqualsIgnoreCase(words.front(), name);
}

bool holds_error(const Reply& reply) {
  return reply.kind == Reply::Kind::error || std::ranges::any_of(reply.elements, holds_error);
}

bool reads_script(const Job& job) {
  return job.kind == Job::Kind::commands && job.words.empty() && isatty(STDIN_FILENO) == 0;
}

class Console {
 public:
  Console(const Job& job, const Client& client)
      : job_(job), client_(client), printer_(job.format) {}

  Exit run() {
    switch (job_.kind) {
      case Job::Kind::watch: return relay(Watch{job_.subject, job_.events, {}, job_.all_databases});
      case Job::Kind::listen: return relay(Listen{job_.subject});
      case Job::Kind::tail:
        return relay(Follow{job_.subject, job_.group, job_.group.empty() ? "" : job_.consumer});
      case Job::Kind::commands: break;
    }
    if (reads_script(job_)) return run_input();
    return job_.words.empty() ? converse() : run_command(job_.words);
  }

  static Exit report(const caf::error& error, const Printer& printer) {
    if (error == Errc::refused) {
      printer.print(Reply{Reply::Kind::error, text_of(error)});
      return Exit::error_reply;
    }
    fmt::print(stderr, "mayfly-cli: {}\n", harmless(text_of(error)));
    return Exit::unreachable;
  }

 private:
  enum class Multi : std::uint8_t { closed, open, spoiled };

  Exit refuse(std::string text) const {
    return report(make_error(Errc::refused, std::move(text)), printer_);
  }

  /// Replaces advice that is meant for a program.
  Exit explain(const caf::error& error) const {
    const std::string text = text_of(error);
    if (text.starts_with("ERR over CAF, subscriptions")) {
      return refuse(
          "ERR SUBSCRIBE and RESET do not work here; for messages, run `mayfly-cli listen`");
    }
    if (job_.kind == Job::Kind::tail && (text == "ERR no such key" || text.contains("MKSTREAM"))) {
      return refuse(fmt::format("ERR no feed or stream is named '{}'; FEED.LIST shows the feeds",
                                job_.subject));
    }
    return report(error, printer_);
  }

  Exit run_command(const std::vector<std::string>& words) {
    if (multi_ == Multi::spoiled && is(words, "exec")) return drop_transaction();
    const auto reply = client_.ask(Command{words});
    if (reply && is(words, "multi")) multi_ = Multi::open;
    if (is(words, "exec") || (reply && is(words, "discard"))) multi_ = Multi::closed;
    if (!reply) {
      // A server that obeys SHUTDOWN does not answer it.
      const bool obeyed = reply.error() == Errc::connection_lost && is(words, "shutdown");
      return obeyed ? Exit::success : explain(reply.error());
    }
    printer_.print(*reply);
    return holds_error(*reply) ? Exit::error_reply : Exit::success;
  }

  Exit drop_transaction() {
    multi_ = Multi::closed;
    const auto reply = client_.ask(Command{{"DISCARD"}});
    return reply ? refuse("EXECABORT Transaction discarded because of previous errors.")
                 : explain(reply.error());
  }

  /// Nothing if the line asks to leave.
  std::optional<Exit> run_line(InputLine line, std::string_view place) {
    const auto skip = [&](std::string_view fault) {
      if (multi_ == Multi::open) multi_ = Multi::spoiled;
      return refuse(fmt::format("ERR {}{}", fault, place));
    };
    if (line.too_long) return skip("more than 1 GiB");
    std::vector<std::string_view> views;
    if (!resp::split_words(line.text, views)) return skip("unbalanced quotes");
    const std::vector<std::string> words(views.begin(), views.end());
    if (words.empty()) return Exit::success;
    if (is(words, "quit") || is(words, "exit")) return std::nullopt;
    return run_command(words);
  }

  Exit run_input() {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    // In step with stdio, std::cin takes a lock for each byte.
    std::ios::sync_with_stdio(false);
    Exit worst = Exit::success;
    for (std::uint64_t number = 1; auto line = read_line(); ++number) {
      if (number == 1 && line->text.starts_with(byte_order_mark)) {
        line->text.erase(0, byte_order_mark.size());
      }
      const auto outcome = run_line(std::move(*line), fmt::format(" in line {}", number));
      if (!outcome) break;
      if (outcome == Exit::unreachable) return *outcome;
      worst = std::max(worst, *outcome);
    }
    if (multi_ == Multi::closed) return worst;
    return refuse("ERR the input ended inside MULTI, so the transaction did not run");
  }

  Exit converse() {
    std::vector<std::string> names;
    if (const auto list = client_.ask(Command{{"COMMAND", "LIST"}})) {
      for (const Reply& name : list->elements) names.push_back(harmless(name.text));
    }
    LineEditor editor(std::move(names));
    while (const auto line =
               editor.read(fmt::format("{}:{}> ", job_.server.host, job_.server.port))) {
      if (!run_line({*line}, "")) break;
    }
    return Exit::success;
  }

  /// Prints what a subscription brings. A feed's entry is acknowledged once it is printed.
  template <class Call>
  Exit relay(Call call) {
    const caf::scoped_actor self(client_.store()->home_system());
    call.subscriber = caf::actor_cast<caf::actor>(self);
    const auto subscription = client_.ask(std::move(call));
    if (!subscription) return explain(subscription.error());
    fmt::print(stderr, "Subscribed to {}\n", harmless(job_.subject));

    caf::error ending;
    std::uint64_t left = job_.count;
    const auto show = [&](const auto& item) {
      printer_.print(item);
      --left;
    };
    while (left > 0 && !ending) {
      self->receive([&](const Event& event) { show(event); },
                    [&](const Message& message) { show(message); },
                    [&](const FeedEntry& entry) { show(entry); },
                    [&](const Missed& missed) { printer_.print(missed); },
                    [&](const Ended& ended) { ending = ended.cause; });
    }
    client_.ask(Unsubscribe{*subscription});
    return ending ? report(ending, printer_) : Exit::success;
  }

  const Job& job_;
  const Client& client_;
  Printer printer_;
  Multi multi_ = Multi::closed;
};

}  // namespace

Exit run(const Job& job) {
  caf::actor_system_config config;
  configure(config);
  // CAF's default scheduler polls, which would burn CPU at an idle prompt.
  config.set("scheduler.policy", caf::atom("sharing"));
  config.set("scheduler.max-threads", 1);
  config.set("middleman.workers", 0);
  caf::actor_system system(config);

  Options options = job.server;
  options.reconnect = !reads_script(job);
  const auto client = Client::connect(system, std::move(options));
  if (client) return Console(job, *client).run();
  const Exit exit = Console::report(client.error(), Printer(job.format));
  const std::string cause = text_of(client.error());
  if (cause.starts_with("cannot reach") && !cause.contains("certificate")) {
    fmt::print(stderr, "mayfly-cli: the port must be the server's --caf-port\n");
  }
  if (cause.starts_with("NOAUTH")) {
    fmt::print(stderr, "mayfly-cli: set MAYFLY_REQUIREPASS, or give --password-file\n");
  }
  return exit;
}

}  // namespace mayfly::cli
