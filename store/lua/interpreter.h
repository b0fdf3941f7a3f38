#pragma once

#include <memory>

#include "store/lua/context.h"
#include "store/lua/script_cache.h"

namespace mayfly::store::lua {

/// A sandboxed Lua state and the scripts compiled in it. No run leaves a trace for the next.
class Interpreter {
 public:
  Interpreter();

  ScriptCache& scripts() { return scripts_; }
  /// Finds the script, or compiles it and adds it to the cache. Refuses one that does not compile.
  const Script& learn(std::string_view source);
  /// Writes the script's reply, or refuses with its error.
  void run(Call& call, const Script& script, Args keys, Args arguments, bool read_only);

 private:
  [[noreturn]] void refuse_with_error(std::string_view prefix);
  void undo_tuning();
  void collect_if_grown();

  Context context_;
  std::unique_ptr<lua_State, decltype(&lua_close)> state_;
  ScriptCache scripts_;
  std::size_t used_after_collection_ = 0;
};

}  // namespace mayfly::store::lua
