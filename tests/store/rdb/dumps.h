#pragma once

#include "tests/support/rig.h"

namespace mayfly::test {

std::string bytes_of_file(const std::string& path);
/// A file of the dumps folder.
std::string fixture(const std::string& name);

struct Imported {
  /// The summary and the omissions, or else the refusal.
  std::string message;
  bool whole = false;
  std::size_t slices = 0;
};
Imported import(Rig& rig, const std::string& dump);

using Ask = std::function<std::string(const Words&)>;
/// All that clients can see of each key, by its database and name, except the named facts of XINFO.
std::map<std::string, std::string> contents(const Ask& ask, const Words& hidden_facts = {});
std::map<std::string, std::string> contents(Rig& rig, const Words& hidden_facts = {});

}  // namespace mayfly::test
