#include "tests/soak/model.h"

namespace mayfly::test::soak {
namespace {

using std::stoll;
using std::to_string;

/// As PEXPIRETIME and HPEXPIRETIME reply.
template <class Item>
std::string deadline_of(const Item* item) {
  if (item == nullptr) return "-2";
  return item->deadline == Item().deadline ? "-1" : to_string(item->deadline);
}

}  // namespace

Words Model::run(const Words& command) {
  if (command[0] != "@time") return run_on_keys(command);
  set_time(stoll(command[1]));
  return {};
}

void Model::set_time(std::int64_t now) {
  now_ = now;
  for (const auto& [key, value] : std::map(keys_)) {
    for (const auto& [name, member] : value.members) {
      if (member.deadline < now) remove(key, name);
    }
    if (value.deadline < now) keys_.erase(key);
  }
}

Words Model::run_on_keys(const Words& command) {
  const std::string& name = command[0];
  const std::string& key = command[1];
  if (name == "GET") return {get(key)};
  if (name == "MGET") return {get(key), get(command[2])};
  if (name == "INCR") return {to_string(++keys_[key].number)};
  if (name == "DEL") return {to_string(keys_.erase(key) + keys_.erase(command[2]))};
  if (name == "PEXPIRETIME") return {deadline_of(keys_.contains(key) ? &keys_[key] : nullptr)};
  if (name == "SET" || name == "MSET") {
    for (std::size_t i = 1; i < command.size(); i += 2) set(command[i], command[i + 1]);
    return {"OK"};
  }
  if (name == "COPY") {
    if (!keys_.contains(key)) return {"0"};
    keys_[command[2]] = keys_[key];
    return {"1"};
  }
  if (name == "PEXPIREAT") {
    if (!keys_.contains(key)) return {"0"};
    keys_[key].deadline = stoll(command[2]);
    if (keys_[key].deadline <= now_) keys_.erase(key);
    return {"1"};
  }
  return run_on_elements(command);
}

Words Model::run_on_elements(const Words& command) {
  const std::string& name = command[0];
  const std::string& key = command[1];
  if (name == "LPOP") return {pop(key)};
  if (name == "RPUSH") {
    keys_[key].elements.push_back(stoll(command[2]));
    return {to_string(keys_[key].elements.size())};
  }
  if (name == "BLPOP") {
    const std::string& source = keys_.contains(key) ? key : command[2];
    return keys_.contains(source) ? Words{source, pop(source)} : Words{"nil"};
  }
  if (name == "BLMOVE") {
    const std::string moved = pop(key);
    if (moved != "nil") keys_[command[2]].elements.push_back(stoll(moved));
    return {moved};
  }
  if (name == "XADD") {
    Value& stream = keys_[key];
    stream.elements.push_back(stoll(command.back()));
    if (std::ssize(stream.elements) > stoll(command[3])) pop(key);
    return {"1-" + to_string(stream.number++)};
  }
  if (name == "LRANGE" || name == "XRANGE") {
    if (!keys_.contains(key)) return {};
    Words reply;
    std::int64_t sequence = keys_[key].number - std::ssize(keys_[key].elements);
    for (const std::int64_t element : keys_[key].elements) {
      if (name == "XRANGE") reply.insert(reply.end(), {"1-" + to_string(sequence++), "n"});
      reply.push_back(to_string(element));
    }
    return reply;
  }
  return run_on_members(command);
}

Words Model::run_on_members(const Words& command) {
  const std::string& name = command[0];
  const std::string& key = command[1];
  const std::string& member = name == "HINCRBY" ? command[2] : command.back();
  const Member* const found = find(key, member);
  const std::string was_there = found != nullptr ? "1" : "0";
  if (name == "SISMEMBER") return {was_there};
  if (name == "HPEXPIRETIME") return {deadline_of(found)};
  if (name == "HGET" || name == "ZSCORE") {
    return {found != nullptr ? to_string(found->number) : "nil"};
  }
  if (name == "HINCRBY" || name == "ZINCRBY") {
    return {to_string(keys_[key].members[member].number += stoll(command[name[0] == 'H' ? 3 : 2]))};
  }
  if (name == "SADD") return {keys_[key].members.try_emplace(member).second ? "1" : "0"};
  if (name == "HDEL" || name == "SREM" || name == "ZREM" || name == "SMOVE") {
    if (found != nullptr) remove(key, member);
    if (was_there == "1" && name == "SMOVE") keys_[command[2]].members.try_emplace(member);
    return {was_there};
  }
  if (name == "HPEXPIREAT") {
    if (found == nullptr) return {"-2"};
    const auto deadline = keys_[key].members[member].deadline = stoll(command[2]);
    if (deadline > now_) return {"1"};
    remove(key, member);
    return {"2"};
  }
  throw std::logic_error("the model has no " + name);
}

void Model::set(const std::string& key, const std::string& number) {
  keys_[key] = Value{.number = stoll(number)};
}

std::string Model::get(const std::string& key) const {
  return keys_.contains(key) ? to_string(keys_.at(key).number) : "nil";
}

std::string Model::pop(const std::string& key) {
  if (!keys_.contains(key)) return "nil";
  std::vector<std::int64_t>& elements = keys_[key].elements;
  const std::int64_t first = elements.front();
  elements.erase(elements.begin());
  if (elements.empty()) keys_.erase(key);
  return to_string(first);
}

const Model::Member* Model::find(const std::string& key, const std::string& member) const {
  const bool is_there = keys_.contains(key) && keys_.at(key).members.contains(member);
  return is_there ? &keys_.at(key).members.at(member) : nullptr;
}

void Model::remove(const std::string& key, const std::string& member) {
  keys_[key].members.erase(member);
  if (keys_[key].members.empty()) keys_.erase(key);
}

}  // namespace mayfly::test::soak
