#include "net/http/site.h"

#include <absl/strings/escaping.h>
#include <httplib.h>

#include "actors/engine.h"
#include "net/http/health.h"
#include "net/http/hosts.h"
#include "net/http/metrics.h"
#include "net/http/page_data.h"
#include "net/http/page_files.h"
#include "store/arguments.h"
#include "store/shared/password.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::net::http {
namespace {

using httplib::Request;
using httplib::Response;

/// Gives cpp-httplib a request that is already in memory, and keeps what it answers.
class Exchange final : public httplib::Stream {
 public:
  Exchange(std::string_view input, std::string& output) : input_(input), output_(output) {}

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* room, std::size_t size) override {
    const std::size_t copied = input_.copy(room, size);
    input_.remove_prefix(copied);
    return static_cast<ssize_t>(copied);
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    output_.append(bytes, size);
    return static_cast<ssize_t>(size);
  }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return 0; }

 private:
  std::string_view input_;
  std::string& output_;
};

void say(Response& response, int status, const std::string& text) {
  response.status = status;
  response.set_content(text + "\n", "text/plain; charset=utf-8");
}

/// Browsers say so in one header or the other. Following a link to the page is harmless.
bool comes_from_another_site(const Request& request) {
  if (request.has_header("Sec-Fetch-Site")) {
    const std::string site = request.get_header_value("Sec-Fetch-Site");
    const bool follows_link =
        request.path == "/" && request.get_header_value("Sec-Fetch-Dest") == "document";
    if (site != "same-origin" && site != "none" && !follows_link) return true;
  }
  const std::string origin = request.get_header_value("Origin");
  const std::string host = request.get_header_value("Host");
  // A proxy may have rewritten Host, and then the browser's own word stands.
  return !origin.empty() && origin != "http://" + host && origin != "https://" + host &&
         request.get_header_value("Sec-Fetch-Site") != "same-origin";
}

/// The password of HTTP's Basic scheme, if it is given for the default user.
std::optional<std::string> password_in(const Request& request) {
  constexpr std::string_view scheme = "basic ";
  const std::string header = request.get_header_value("Authorization");
  std::string login;
  if (!store::is_word(header.substr(0, scheme.size()), scheme) ||
      !absl::Base64Unescape(header.substr(scheme.size()), &login)) {
    return std::nullopt;
  }
  if (!login.starts_with("default:") && !login.starts_with(':')) return std::nullopt;
  return login.substr(login.find(':') + 1);
}

}  // namespace

class Site::Routes final : private httplib::Server {
 public:
  Routes(actors::Lookout& lookout, bool has_tls)
      : lookout_(lookout),
        store_(lookout.engine().store()),
        hosts_(store_.settings.http_hosts, store_.settings.bind),
        has_tls_(has_tls) {
    set_default_headers({
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
         "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
         "require-trusted-types-for 'script'"},
        {"X-Content-Type-Options", "nosniff"},
        {"X-Frame-Options", "DENY"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "no-referrer"},
        {"Cache-Control", "no-store"},
    });
    set_pre_routing_handler([this](const Request& request, Response& response) {
      route(request, response);
      return HandlerResponse::Handled;
    });
    // After a refusal there may be a body, or the rest of something that is no HTTP.
    set_post_routing_handler([this](const Request&, Response& response) {
      if (response.status < 400) return;
      answer_.closes = true;
      for (const char* name : {"Keep-Alive", "Connection"}) response.headers.erase(name);
      response.set_header("Connection", "close");
    });
  }

  Answer respond(const Question& question) {
    question_ = &question;
    answer_ = {.closes = false};
    Exchange exchange(question.head, answer_.bytes);
    bool client_closes = false;
    // Ranges could ask for one answer a thousand times over, and compression costs more than it
    // saves.
    const bool understood = process_request(exchange, false, client_closes, [](Request& request) {
      request.ranges.clear();
      request.headers.erase("Accept-Encoding");
    });
    answer_.closes |= client_closes || !understood;
    return std::move(answer_);
  }

  bool tidy() { return lookout_.end_idle_tails(); }

 private:
  void route(const Request& request, Response& response) {
    response.status = 200;
    if (request.method != "GET" && request.method != "HEAD") {
      response.set_header("Allow", "GET, HEAD");
      return say(response, 405, "This port is read-only.");
    }
    if (request.has_header("Transfer-Encoding") ||
        request.get_header_value("Content-Length").find_first_not_of('0') != std::string::npos) {
      return say(response, 413, "A request may have no body.");
    }
    if (request.path == "/healthz") {
      const auto ailment = ailment_of(store_);
      return say(response, ailment ? 503 : 200, ailment.value_or("ok"));
    }
    if (request.get_header_value_count("Host") != 1 ||
        !hosts_.allow(request.get_header_value("Host"))) {
      return say(response, 403,
                 "This host name is not allowed. Add it to the setting http-allowed-hosts.");
    }
    if (comes_from_another_site(request))
      return say(response, 403, "Other sites may not read this.");
    if (request.path == "/metrics") {
      return response.set_content(metrics_text(lookout_),
                                  "text/plain; version=0.0.4; charset=utf-8");
    }
    serve_page(request, response);
  }

  void serve_page(const Request& request, Response& response) {
    const auto file = page_file_at(request.path);
    if (!file && request.path != "/state")
      return say(response, 404, "There are /, /healthz and /metrics.");
    if (has_tls_ && !question_->encrypted) {
      // Before any challenge, so that no browser asks for the password here.
      response.set_header("Location", "https://" + request.get_header_value("Host") + request.path);
      return say(response, 307, "The page needs HTTPS, on this same port.");
    }
    if (!logs_in(request)) {
      response.set_header("WWW-Authenticate", R"(Basic realm="Mayfly", charset="UTF-8")");
      return say(response, 401, "Log in as the user \"default\", with the server's password.");
    }
    if (!file) return serve_state(request, response);
    response.set_content(file->content.data(), file->content.size(), std::string(file->type));
  }

  bool logs_in(const Request& request) {
    store::Password& password = store_.settings.password;
    if (!password.is_set()) return true;
    const auto guess = password_in(request);
    if (!guess) return false;
    const store::Origin origin = store::origin_of(question_->remote_address);
    const actors::SteadyTime now = lookout_.engine().clock().steady();
    if (!question_->has_waited) answer_.ask_again_after = password.delay(origin, now);
    if (answer_.ask_again_after.count() > 0) return false;
    if (password.check(*guess, origin, now)) return true;
    actors::Core& core = lookout_.engine().core(store::CoreId{});
    core.post([&core] { core.store().counters(core.id()).add(store::Count::failed_logins); });
    return false;
  }

  void serve_state(const Request& request, Response& response) {
    const auto parameter = [&request](const char* name, const char* otherwise) {
      return request.has_param(name) ? request.get_param_value(name) : otherwise;
    };
    store::Tail::Filter filter{parameter("match", "*")};
    if (filter.pattern.size() > store::Tail::longest_pattern) {
      return say(response, 400,
                 "The filter may have at most " + std::to_string(store::Tail::longest_pattern) +
                     " bytes.");
    }
    try {
      filter.events = store::EventSet::named(parameter("events", "expired,hexpired,evicted"));
    } catch (const store::Refusal& refusal) {
      return say(response, 400, refusal.what());
    }
    response.set_content(page_data(lookout_, lookout_.tail(filter)), "application/json");
  }

  actors::Lookout& lookout_;
  store::Store& store_;
  Hosts hosts_;
  bool has_tls_;
  /// The exchange under way.
  const Question* question_ = nullptr;
  Answer answer_;
};

Site::Site(actors::Lookout& lookout, bool has_tls)
    : routes_(std::make_unique<Routes>(lookout, has_tls)) {}

Site::~Site() = default;

Answer Site::respond(const Question& question) { return routes_->respond(question); }

bool Site::tidy() { return routes_->tidy(); }

}  // namespace mayfly::net::http
