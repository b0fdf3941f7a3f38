#include "net/client/encoding.h"

#include "mayfly/error.h"
#include "resp/numbers.h"
#include "resp/reader.h"

namespace mayfly::client {
namespace {

using resp::NumberText;
using resp::Type;

void spell(resp::Writer& out, std::initializer_list<std::string_view> words) { out.bulks(words); }

/// The server stops answering a message at a command that ends the session.
caf::error unanswered() {
  return make_error(Errc::connection_lost, "the server closed the session before this call");
}

caf::error refusal(std::string_view text) { return make_error(Errc::refused, std::string(text)); }

Reply::Kind kind_of(Type type) {
  switch (type) {
    case Type::null: return Reply::Kind::null;
    case Type::verbatim:
    case Type::status: return Reply::Kind::status;
    case Type::error: return Reply::Kind::error;
    case Type::integer: return Reply::Kind::integer;
    case Type::real: return Reply::Kind::real;
    case Type::boolean: return Reply::Kind::boolean;
    case Type::map: return Reply::Kind::map;
    case Type::array:
    case Type::set:
    case Type::push: return Reply::Kind::list;
    default: return Reply::Kind::string;
  }
}

void fill(Reply& reply, const resp::Token& token) {
  constexpr std::string_view verbatim_format = "txt:";
  reply.kind = kind_of(token.type);
  reply.text = token.text;
  if (token.type == Type::verbatim) reply.text.erase(0, verbatim_format.size());
  reply.number = token.children() == 0 ? token.number : 0;
}

caf::expected<Reply> outcome_of(Reply reply) {
  if (reply.kind == Reply::Kind::error) return refusal(reply.text);
  return reply;
}

// Each returns false if the token is not of its type.

bool convert(const resp::Token& token, Value& value) {
  if (token.type == Type::bulk) value.emplace(token.text);
  return token.type == Type::bulk || token.type == Type::null;
}

bool convert(const resp::Token& token, bool& done) {
  done = token.number != 0 || token.text == "OK";
  return done || token.type == Type::integer || token.type == Type::null;
}

bool convert(const resp::Token& token, std::int64_t& number) {
  number = token.number;
  return token.type == Type::integer;
}

bool convert(const resp::Token& token, Lifetime& lifetime) {
  constexpr std::int64_t no_such_key = -2;
  lifetime.exists = token.number != no_such_key;
  if (token.number >= 0) lifetime.left.emplace(token.number);
  return token.type == Type::integer;
}

}  // namespace

void pack(resp::Writer& out, const Get& call) { spell(out, {"GET", call.key}); }
void pack(resp::Writer& out, const Delete& call) { spell(out, {"DEL", call.key}); }
void pack(resp::Writer& out, const TimeToLive& call) { spell(out, {"PTTL", call.key}); }
void pack(resp::Writer& out, const Command& call) { out.bulks(call.words); }

void pack(resp::Writer& out, const Expire& call) {
  spell(out, {"PEXPIRE", call.key, NumberText(call.lifetime.count()).view()});
}

void pack(resp::Writer& out, const Increment& call) {
  spell(out, {"INCRBY", call.key, NumberText(call.by).view()});
}

void pack(resp::Writer& out, const Set& call) {
  const bool conditional = call.condition != Condition::always;
  out.array(3 + (call.lifetime ? 2 : 0) + (conditional ? 1 : 0));
  out.bulk("SET");
  out.bulk(call.key);
  out.bulk(call.value);
  if (call.lifetime) {
    out.bulk("PX");
    out.bulk(NumberText(call.lifetime->count()).view());
  }
  if (conditional) out.bulk(call.condition == Condition::if_missing ? "NX" : "XX");
}

void pack(resp::Writer& out, const Transaction& call) {
  spell(out, {"MULTI"});
  for (const auto& step : call.calls) std::visit([&](const auto& one) { pack(out, one); }, step);
  spell(out, {"EXEC"});
}

template <class Result>
caf::expected<Result> unpack_one(std::string_view& replies) {
  const auto token = resp::read_token(replies);
  if (!token) return unanswered();
  Result result{};
  // Besides errors, that is the QUEUED of a call inside MULTI.
  if (!convert(*token, result)) return refusal(token->text);
  return result;
}

template caf::expected<Value> unpack_one(std::string_view&);
template caf::expected<bool> unpack_one(std::string_view&);
template caf::expected<std::int64_t> unpack_one(std::string_view&);
template caf::expected<Lifetime> unpack_one(std::string_view&);

template <>
caf::expected<Reply> unpack_one(std::string_view& replies) {
  Reply reply;
  if (!resp::read_tree(reply, replies, fill)) return unanswered();
  return outcome_of(std::move(reply));
}

caf::expected<Results<Reply>> unpack_transaction(std::string_view replies, std::size_t calls) {
  // A refusal while queueing says more than the EXECABORT that follows from it.
  for (std::size_t left = 1 + calls; left > 0; --left) {
    if (auto queued = unpack_one<Reply>(replies); !queued) return queued.error();
  }
  auto executed = unpack_one<Reply>(replies);
  if (!executed) return executed.error();
  if (executed->kind == Reply::Kind::null)
    return make_error(Errc::aborted, "a watched key changed");
  Results<Reply> results;
  for (Reply& reply : executed->elements) results.push_back(outcome_of(std::move(reply)));
  return results;
}

}  // namespace mayfly::client
