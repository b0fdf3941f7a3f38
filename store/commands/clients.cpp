#include <fmt/format.h>

#include <set>

#include "store/call.h"
#include "store/excerpt.h"
#include "store/run/blocking.h"
#include "store/run/session.h"

namespace mayfly::store {
namespace {

bool subscribes(const ClientFacts& client) { return client.channels + client.patterns > 0; }

std::string describe(const ClientFacts& client) {
  std::string flags;
  if (client.monitoring) flags += 'O';
  if (subscribes(client)) flags += 'P';
  if (client.queued >= 0) flags += 'x';
  if (client.blocked) flags += 'b';
  // redis-py requires each of the buffer fields. Arguments stay in the input, and output is one
  // buffer, so some are always zero.
  return fmt::format(
      "id={} addr={} laddr={} fd={} name={} age={} idle={} flags={} db={} sub={} psub={} ssub=0 "
      "multi={} watch={} qbuf={} qbuf-free=0 argv-mem=0 obl={} oll=0 omem={} tot-mem={} cmd={} "
      "user=default resp={} lib-name={} lib-ver={}\n",
      client.address.id, client.remote_address, client.local_address, client.descriptor,
      client.name, client.age.count(), client.idle.count(), flags.empty() ? "N" : flags,
      number(client.db), client.channels, client.patterns, client.queued, client.watched_keys,
      client.unread_bytes, client.unsent_bytes, client.unsent_bytes,
      client.unread_bytes + client.unsent_bytes,
      client.last_command != nullptr ? client.last_command->name : "NULL",
      static_cast<int>(client.protocol), client.library_name, client.library_version);
}

using Test = std::function<bool(const ClientFacts&)>;

template <class Field, class Value>
Test equals(Field ClientFacts::* field, Value value) {
  return [=](const ClientFacts& client) { return client.*field == value; };
}

Test at_least_seconds(std::chrono::seconds ClientFacts::* field, std::string_view text,
                      std::string_view name) {
  const auto least =
      to_integer(text, fmt::format("ERR {} is not an integer or out of range", name));
  if (least <= 0) refuse(fmt::format("ERR {} should be greater than 0", name));
  return [=](const ClientFacts& client) { return (client.*field).count() >= least; };
}

Test of_type(std::string_view type) {
  if (is_word(type, "pubsub")) return subscribes;
  if (is_word(type, "normal")) return std::not_fn(subscribes);
  for (const std::string_view absent : {"primary", "master", "replica", "slave"}) {
    if (is_word(type, absent)) return [](const ClientFacts&) { return false; };
  }
  refuse(fmt::format("ERR Unknown client type '{}'", excerpt(type)));
}

Test among_ids(Options& options) {
  std::set<std::uint64_t> ids;
  while (!options.done() && resp::parse_integer(options.rest()[0])) {
    ids.insert(static_cast<std::uint64_t>(
        to_integer_in(options.next(), 1, INT64_MAX, "ERR client-id should be greater than 0")));
  }
  if (ids.empty()) refuse_syntax();
  return [ids](const ClientFacts& client) { return ids.contains(client.address.id); };
}

Test to_test(Options& options) {
  if (options.take("id", 1)) return among_ids(options);
  const std::string_view filter = options.next();
  const std::string_view value = options.next();
  if (is_word(filter, "type")) return of_type(value);
  if (is_word(filter, "addr")) return equals(&ClientFacts::remote_address, value);
  if (is_word(filter, "laddr")) return equals(&ClientFacts::local_address, value);
  if (is_word(filter, "name")) return equals(&ClientFacts::name, value);
  if (is_word(filter, "lib-name")) return equals(&ClientFacts::library_name, value);
  if (is_word(filter, "lib-ver")) return equals(&ClientFacts::library_version, value);
  if (is_word(filter, "db")) return equals(&ClientFacts::db, to_db(value));
  if (is_word(filter, "maxage")) return at_least_seconds(&ClientFacts::age, value, "maxage");
  if (is_word(filter, "idle")) return at_least_seconds(&ClientFacts::idle, value, "idle");
  if (!is_word(filter, "user")) refuse_syntax();
  if (value != "default") refuse(fmt::format("ERR No such user '{}'", excerpt(value)));
  return [](const ClientFacts&) { return true; };
}

bool is_caller(const Call& call, const ClientFacts& client) {
  return client.address == call.session().address;
}

/// The clients that pass all of the filters.
std::vector<const ClientFacts*> chosen(const Call& call, Options filters, bool skip_caller) {
  std::vector<const ClientFacts*> clients;
  for (const ClientFacts& client : call.clients()) clients.push_back(&client);
  while (!filters.done()) {
    if (filters.take("skipme", 1)) {
      skip_caller = filters.take("yes");
      if (!skip_caller && !filters.take("no")) refuse_syntax();
    } else {
      const Test test = to_test(filters);
      std::erase_if(clients, [&](const ClientFacts* client) { return !test(*client); });
    }
  }
  std::erase_if(clients, [&](auto* client) { return skip_caller && is_caller(call, *client); });
  return clients;
}

void list(Call& call) {
  std::string text;
  for (const ClientFacts* client : chosen(call, {call.args, 2}, false)) text += describe(*client);
  call.reply.verbatim(text);
}

void info(Call& call) {
  for (const ClientFacts& client : call.clients()) {
    if (is_caller(call, client)) return call.reply.verbatim(describe(client));
  }
  refuse("ERR No such client");
}

void disconnect(Call& call) {
  const bool by_address = call.args.size() == 3;
  const std::string_view address_filter[] = {"addr", call.args[2]};
  const auto clients =
      chosen(call, by_address ? Options(address_filter, 0) : Options(call.args, 2), !by_address);
  if (by_address && clients.empty()) refuse("ERR No such client");
  for (const ClientFacts* client : clients) {
    if (is_caller(call, *client)) {
      call.session().quitting = true;
    } else {
      *client->killed = true;
      call.workspace.notices().send(Notice::Kind::close, client->address);
      // Or it could take an element in the moment before its connection closes.
      unblock_client(call.workspace, client->address.id);
    }
  }
  by_address ? call.reply.ok() : call.reply.integer(clients.size());
}

void unblock(Call& call) {
  if (call.args.size() > 4) refuse_syntax();
  Options reason(call.args, 3);
  const bool with_error = reason.take("error");
  if (!reason.done() && !reason.take("timeout")) {
    refuse("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
  }
  call.reply.integer(
      unblock_client(call.workspace, static_cast<std::uint64_t>(to_integer(call.args[2])),
                     with_error ? "UNBLOCKED client unblocked via CLIENT UNBLOCK" : ""));
}

constexpr std::string_view fewer_filters = "No FLAGS, CAPA, IP or NOT- filters.";

constexpr Command commands[] = {
    {"client|info", info, exactly(2), no_keys, lists_clients | not_in_scripts,
     "Describe this connection.", "Fewer fields."},
    {"client|list", list, at_least(2), no_keys, admin | lists_clients | not_in_scripts,
     "Describe every connection, or those that pass filters.", fewer_filters},
    {"client|kill", disconnect, at_least(3), no_keys, admin | lists_clients | not_in_scripts,
     "Close the connections that pass filters.", fewer_filters},
    {"client|unblock", unblock, at_least(3), no_keys, admin | everywhere | not_in_scripts,
     "End a blocked client's wait, as a timeout or with an error."},
};

}  // namespace

extern const Family client_family{"connection", commands};

}  // namespace mayfly::store
