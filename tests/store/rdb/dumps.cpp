#include "tests/store/rdb/dumps.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "resp/reader.h"
#include "store/rdb/importer.h"
#include "store/run/workspace.h"
#include "store/store.h"
#include "tests/support/child_process.h"

namespace mayfly::test {
namespace {

using resp::Reply;

Reply decoded(std::string_view bytes) { return resp::read_reply(bytes).value(); }

Words texts(const Reply& reply) {
  Words found;
  for (const Reply& element : reply.elements) found.push_back(element.text);
  return found;
}

std::string flattened(const Reply& reply, const Words& hidden) {
  if (reply.type != resp::Type::array) return reply.text + " ";
  std::string text = "[";
  for (auto each = reply.elements.begin(); each != reply.elements.end(); ++each) {
    const auto hides = [&](const std::string& start) { return each->text.starts_with(start); };
    if (std::ranges::any_of(hidden, hides)) {
      ++each;
    } else {
      text += flattened(*each, hidden);
    }
  }
  return text + "]";
}

std::string value_of(const Ask& ask, const std::string& key, const Words& hidden_facts) {
  const std::string type = decoded(ask({"TYPE", key})).text;
  if (type == "string") return ask({"GET", key});
  if (type == "list") return ask({"LRANGE", key, "0", "-1"});
  if (type == "zset") return ask({"ZRANGE", key, "0", "-1", "WITHSCORES"});
  if (type == "stream") {
    return flattened(decoded(ask({"XINFO", "STREAM", key, "FULL", "COUNT", "0"})), hidden_facts);
  }
  Words members = texts(decoded(ask({type == "set" ? "SMEMBERS" : "HKEYS", key})));
  std::ranges::sort(members);
  if (type == "set") return type + bulks(members);
  Words values{"HMGET", key};
  Words deadlines{"HPEXPIRETIME", key, "FIELDS", std::to_string(members.size())};
  for (Words* request : {&values, &deadlines}) {
    request->insert(request->end(), members.begin(), members.end());
  }
  return bulks(members) + ask(values) + ask(deadlines);
}

}  // namespace

std::string bytes_of_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::string fixture(const std::string& name) { return bytes_of_file(MAYFLY_DUMPS "/" + name); }

Imported import(Rig& rig, const std::string& dump) {
  const TemporaryFolder folder;
  const std::string path = folder.path() + "/dump.rdb";
  std::ofstream(path, std::ios::binary) << dump;
  store::rdb::Importer importer(store::open_for_reading(path), "dump.rdb");
  Imported result;
  try {
    for (; !result.whole; ++result.slices) {
      store::Effects effects;
      store::Workspace workspace(rig.store(), {}, rig.store().all_partitions(),
                                 {.time = rig.now(), .replaying = true}, effects);
      result.whole = importer.load_some(workspace);
    }
    result.message = importer.summary();
    for (const std::string& line : importer.omissions()) result.message += "\n" + line;
  } catch (const std::runtime_error& refusal) {
    result.message = refusal.what();
  }
  return result;
}

std::map<std::string, std::string> contents(const Ask& ask, const Words& hidden_facts) {
  // These tell of the server's own structures, or only Redis has them.
  Words hidden{"radix-tree-", "idmp-", "pids-", "iids-", "nacked-"};
  hidden.insert(hidden.end(), hidden_facts.begin(), hidden_facts.end());
  std::map<std::string, std::string> keys;
  for (std::size_t db = 0; db < store::database_count; ++db) {
    ask({"SELECT", std::to_string(db)});
    for (const std::string& key : texts(decoded(ask({"KEYS", "*"})))) {
      keys[std::to_string(db) + " " + key] = ask({"PEXPIRETIME", key}) + value_of(ask, key, hidden);
    }
  }
  ask({"SELECT", "0"});
  return keys;
}

std::map<std::string, std::string> contents(Rig& rig, const Words& hidden_facts) {
  return contents([&rig](const Words& words) { return rig.send(words); }, hidden_facts);
}

}  // namespace mayfly::test
