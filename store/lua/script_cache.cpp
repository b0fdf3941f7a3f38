#include "store/lua/script_cache.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <openssl/sha.h>

#include "store/arguments.h"

namespace mayfly::store::lua {
namespace {

std::size_t cost_of(std::string_view source) {
  constexpr std::size_t bookkeeping = 512;
  return source.size() + bookkeeping;
}

}  // namespace

std::string digest_of(std::string_view bytes) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest;
  SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

ScriptCache::Index::const_iterator ScriptCache::find_digest(std::string_view digest) const {
  const auto found = by_digest_.find(digest);
  if (found != by_digest_.end() || digest.size() != digest_size) return found;
  return by_digest_.find(std::string_view(absl::AsciiStrToLower(std::string(digest))));
}

const Script* ScriptCache::use(const Index& index, Index::const_iterator found) {
  if (found == index.end()) return nullptr;
  if (!found->second->pinned) unpinned_.splice(unpinned_.end(), unpinned_, found->second);
  return &*found->second;
}

void ScriptCache::check_room(std::string_view source) const {
  if (pinned_bytes_ + cost_of(source) > most_bytes) {
    refuse(fmt::format("ERR script does not fit in the script cache of {} MiB; see SCRIPT FLUSH",
                       most_bytes >> 20));
  }
}

const Script& ScriptCache::add(Script script) {
  bytes_ += cost_of(script.source);
  while (bytes_ > most_bytes || unpinned_.size() >= most_unpinned) evict_oldest();
  const auto added = unpinned_.insert(unpinned_.end(), std::move(script));
  by_digest_.emplace(added->digest, added);
  by_source_.emplace(added->source, added);
  return *added;
}

void ScriptCache::pin(const Script& script) {
  if (script.pinned) return;
  const auto place = by_source_.at(script.source);
  place->pinned = true;
  pinned_.splice(pinned_.end(), unpinned_, place);
  pinned_bytes_ += cost_of(script.source);
}

void ScriptCache::evict_oldest() {
  const Script& oldest = unpinned_.front();
  on_eviction_(oldest);
  bytes_ -= cost_of(oldest.source);
  by_digest_.erase(oldest.digest);
  by_source_.erase(oldest.source);
  unpinned_.pop_front();
}

}  // namespace mayfly::store::lua
