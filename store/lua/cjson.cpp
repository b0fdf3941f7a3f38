#include <algorithm>

#include "store/lua/context.h"
#include "store/lua/libraries.h"
#include "store/lua/tables.h"

extern "C" {
#include <lua-cjson.h>
}

// lua-cjson keeps its buffers outside Lua's heap, exits if it cannot have one, and leaks one if Lua
// runs out of memory under it. So each job is sized up first, and then runs without the limit.
namespace mayfly::store::lua {
namespace {

constexpr int deepest = 1000;

/// Bounds the text of a value from above, which also stops a table that repeats itself endlessly.
class Estimate {
 public:
  explicit Estimate(lua_State* lua) : lua_(lua) {}

  void add(int value, int depth) {
    spend(lua_, 1);
    bytes_ += longest_number;
    if (lua_type(lua_, value) == LUA_TSTRING) bytes_ += lua_objlen(lua_, value) * longest_escape;
    need_memory(lua_, bytes_);
    if (!lua_istable(lua_, value)) return;
    if (depth > deepest) raise(lua_, "Cannot serialise, excessive nesting (1001)");
    const Shape shape(lua_, value);
    if (shape.indexed && shape.highest > shape.pairs && is_padded(shape)) {
      bytes_ += shape.highest * std::size("null");
    }
    for_each_pair(lua_, value, [&](int key, int element) {
      if (lua_type(lua_, key) == LUA_TSTRING) add(key, depth);
      add(element, depth + 1);
    });
  }

 private:
  static constexpr std::size_t longest_number = 24;
  static constexpr std::size_t longest_escape = 6;

  /// Whether the module's settings have the holes of this array filled with nulls.
  bool is_padded(const Shape& shape) {
    lua_pushvalue(lua_, lua_upvalueindex(3));
    lua_call(lua_, 0, 3);
    const auto ratio = static_cast<std::size_t>(lua_tointeger(lua_, -2));
    const auto safe = static_cast<std::size_t>(lua_tointeger(lua_, -1));
    lua_pop(lua_, 3);
    return ratio == 0 || shape.highest <= std::max(shape.pairs * ratio, safe);
  }

  lua_State* lua_;
  std::size_t bytes_ = 0;
};

int call_without_limit(lua_State* lua) {
  const Memory::Enforcing off(context_of(lua).memory, false);
  return call_guarded(lua);
}

int encode(lua_State* lua) {
  if (lua_gettop(lua) == 1) Estimate(lua).add(1, 1);
  return call_without_limit(lua);
}

/// The brackets and separators that stand outside strings.
std::size_t count_values(std::string_view json) {
  std::size_t values = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (c == '"') quoted = !quoted;
    if (quoted && c == '\\') ++i;
    if (!quoted && (c == ',' || c == ':' || c == '[' || c == '{')) ++values;
  }
  return values;
}

int decode(lua_State* lua) {
  constexpr std::size_t table_bytes = 80;
  const std::string_view text = text_argument(lua, 1);
  // Counting is worth it only if the worst case would not fit.
  if (text.size() * table_bytes > context_of(lua).memory.room()) {
    need_memory(lua, text.size() + count_values(text) * table_bytes);
  }
  return call_without_limit(lua);
}

int tune(lua_State* lua) {
  run_of(lua).tuned = true;
  return call_guarded(lua);
}

/// A kept buffer would be memory that nothing counts.
int never_keep_buffer(lua_State* lua) {
  lua_pushboolean(lua, 0);
  return 1;
}

int new_module(lua_State* lua) {
  push_cjson(lua);
  return 1;
}

}  // namespace

void push_cjson(lua_State* lua) {
  lua_pushcfunction(lua, luaopen_cjson);
  lua_call(lua, 0, 1);
  lua_getfield(lua, -1, "encode_keep_buffer");
  lua_pushboolean(lua, 0);
  lua_call(lua, 1, 0);
  set_function(lua, "encode_keep_buffer", never_keep_buffer);
  set_function(lua, "new", new_module);

  lua_getfield(lua, -1, "encode_sparse_array");
  guard_function(lua, "encode", encode, 1);
  guard_function(lua, "decode", decode);
  for (const char* name :
       {"encode_sparse_array", "encode_max_depth", "decode_max_depth", "encode_number_precision",
        "encode_invalid_numbers", "decode_invalid_numbers"}) {
    guard_function(lua, name, tune);
  }
}

}  // namespace mayfly::store::lua
