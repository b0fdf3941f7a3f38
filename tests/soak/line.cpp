#include "tests/soak/line.h"

#include "tests/soak/fault.h"
#include "tests/support/socket_client.h"

namespace mayfly::test::soak {
namespace {

class SocketLine final : public Line {
 public:
  explicit SocketLine(std::uint16_t port) : socket_(port) {}

  void write(const std::vector<Words>& requests) override { socket_.write_raw(packed(requests)); }

  resp::Reply read_any() override {
    if (const auto reply = socket_.try_read(SocketClient::patience)) {
      std::string_view bytes = *reply;
      return resp::read_reply(bytes).value();
    }
    if (socket_.wait_until_closed({})) throw Lost("the server closed a connection");
    throw Fault("no reply came in time");
  }

 private:
  SocketClient socket_;
};

}  // namespace

resp::Reply Line::read() {
  resp::Reply reply = read_any();
  if (reply.type == resp::Type::error) throw Fault("the server replied " + reply.text);
  return reply;
}

resp::Reply Line::run(const std::string& line) { return send({words_of(line)}); }

resp::Reply Line::send(const std::vector<Words>& requests) {
  write(requests);
  for (std::size_t i = 1; i < requests.size(); ++i) read();
  return read();
}

std::unique_ptr<Line> open_line(const Ports& ports, Way way) {
  if (way == Way::caf) return open_caf_line(ports);
  try {
    auto line = way == Way::tls ? open_tls_line(ports) : std::make_unique<SocketLine>(ports.resp);
    line->send({{"HELLO", way == Way::resp3 ? "3" : "2", "AUTH", "default", password},
                {"SELECT", std::to_string(checked_database)}});
    return line;
  } catch (const std::system_error& error) {
    throw Lost(error.what());
  }
}

std::string packed(const std::vector<Words>& requests) {
  std::string bytes;
  for (const Words& request : requests) bytes += bulks(request);
  return bytes;
}

Words scalars_of(const resp::Reply& reply) {
  if (reply.type == resp::Type::null) return {"nil"};
  const bool is_aggregate = resp::Token{reply.type, {}, 1}.children() > 0;
  if (!is_aggregate) return {reply.text};
  Words scalars;
  for (const resp::Reply& element : reply.elements) {
    for (std::string& scalar : scalars_of(element)) scalars.push_back(std::move(scalar));
  }
  return scalars;
}

}  // namespace mayfly::test::soak
