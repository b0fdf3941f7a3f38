#include "tests/server/server.h"

#include <catch2/catch.hpp>

#include "tests/support/server_choice.h"

namespace mayfly::test {

std::string server_program() { return server_program_or(MAYFLY_SERVER); }

Server::Server(const std::string& flags) : Server(flags, GENERATE(1, 4)) {}

Server::Server(const std::string& flags, int threads)
    : ServerProcess(server_program(), words_of(flags + " --threads " + std::to_string(threads))) {
  // The connection that saw it start would count as a client.
  await("connected_clients", 1);
}

Server::~Server() {
  int status = -1;
  CHECK_NOTHROW(status = stop());
  if (status != 0) FAIL_CHECK("the server ended with status " << status << ":\n" << log());
}

std::int64_t Server::info(const std::string& field) {
  const std::string text = run("INFO");
  const std::size_t place = text.find("\n" + field + ":");
  if (place == std::string::npos) throw std::runtime_error("no " + field + " in " + text);
  return std::stoll(text.substr(place + field.size() + 2));
}

void Server::await(const std::string& field, std::int64_t value) {
  await_that(field + " is " + std::to_string(value), [&] { return info(field) == value; });
}

resp::Reply decoded(std::string_view reply) { return resp::read_reply(reply).value(); }

std::string repeated(std::string_view text, std::size_t times) {
  std::string whole;
  for (; times > 0; --times) whole += text;
  return whole;
}

}  // namespace mayfly::test
