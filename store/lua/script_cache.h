#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <list>
#include <string>

#include "store/hashing.h"
#include "store/lua/shebang.h"

namespace mayfly::store::lua {

inline constexpr std::size_t digest_size = 40;
/// SHA-1, in lower-case hexadecimal.
std::string digest_of(std::string_view bytes);

struct Script {
  std::string source;
  std::string digest;
  Shebang shebang;
  /// The compiled function's place in Lua's registry.
  int function = 0;
  /// It came by SCRIPT LOAD, so it stays until SCRIPT FLUSH.
  bool pinned = false;
};

/// The known scripts. Those that came only by EVAL give way, the least recently used first.
class ScriptCache {
 public:
  static constexpr std::size_t most_unpinned = 500;
  static constexpr std::size_t most_bytes = std::size_t{32} << 20;

  explicit ScriptCache(std::function<void(const Script&)> on_eviction)
      : on_eviction_(std::move(on_eviction)) {}

  bool contains(std::string_view digest) const { return find_digest(digest) != by_digest_.end(); }
  /// These count as a use. Null if there is none.
  const Script* by_digest(std::string_view digest) { return use(by_digest_, find_digest(digest)); }
  /// Spares a repeated EVAL its SHA-1.
  const Script* by_source(std::string_view source) {
    return use(by_source_, by_source_.find(source));
  }

  /// Refuses a source that would not fit beside the pinned scripts.
  void check_room(std::string_view source) const;
  const Script& add(Script script);
  void pin(const Script& script);

 private:
  using Index = absl::flat_hash_map<std::string_view, std::list<Script>::iterator, BytesHash>;

  Index::const_iterator find_digest(std::string_view digest) const;
  const Script* use(const Index& index, Index::const_iterator found);
  void evict_oldest();

  std::function<void(const Script&)> on_eviction_;
  std::list<Script> pinned_;
  /// The least recently used is first.
  std::list<Script> unpinned_;
  Index by_digest_;
  Index by_source_;
  std::size_t bytes_ = 0;
  std::size_t pinned_bytes_ = 0;
};

}  // namespace mayfly::store::lua
