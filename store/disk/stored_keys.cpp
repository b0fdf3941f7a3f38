#include "store/disk/stored_keys.h"

#include "store/disk/encoding.h"
#include "store/run/prefetcher.h"
#include "store/run/workspace.h"

namespace mayfly::store {
namespace {

/// Added to the type of a collection that an earlier item began.
constexpr std::uint64_t continued = 8;

struct StoredKey {
  Db db;
  Type type;
  bool continues;
  Instant deadline;
  std::string_view name;
  std::string_view value;
};

StoredKey read_key(Decoder& in) {
  const auto db = static_cast<Db>(in.number_below(database_count));
  const std::uint64_t kind = in.number_below(2 * continued);
  const auto type = static_cast<Type>(kind % continued);
  if (type > Type::stream) throw Damage("a key has an unknown type");
  return {db, type, kind >= continued, in.instant(), in.text(), in.text()};
}

void load_key(Workspace& workspace, const StoredKey& key) {
  Entry entry = workspace.find(key.db, key.name);
  if (!key.continues) {
    if (entry) throw Damage("a key is there twice");
    const std::string_view payload = key.type == Type::string ? key.value : "";
    entry = workspace.create(key.db, key.name, key.type, payload.size(), key.deadline);
    payload.copy(entry.writable_payload().data(), payload.size());
  } else if (!entry || entry.type() != key.type || key.type == Type::string) {
    throw Damage("a collection goes on that never began");
  }
  if (key.type != Type::string) load_members(workspace, entry, key.value);
}

}  // namespace

bool write_key(resp::Buffer& out, const Entry& entry, Bookmark& bookmark, std::size_t most) {
  Encoder encoder(out);
  encoder.number(number(entry.db()));
  encoder.number(static_cast<std::uint64_t>(entry.type()) +
                 (bookmark.position > 0 ? continued : 0));
  encoder.instant(entry.deadline());
  encoder.text(entry.key());
  if (entry.type() == Type::string) {
    encoder.text(entry.payload());
    return true;
  }

  const std::size_t start = out.size();
  write_members(out, entry, bookmark, most);
  std::array<char, longest_number> length;
  out.insert(start, {length.data(), put_number(length.data(), out.size() - start)});
  return bookmark.position == 0;
}

std::size_t load_keys(Workspace& workspace, std::string_view frame) {
  Prefetcher prefetcher(workspace.store());
  std::vector<StoredKey> group;
  std::size_t count = 0;
  for (Decoder in(frame); !in.done();) {
    group.clear();
    while (!in.done() && !prefetcher.full()) {
      const StoredKey& key = group.emplace_back(read_key(in));
      prefetcher.want(key.db, key.name);
      count += key.continues ? 0 : 1;
    }
    prefetcher.fetch_records();
    for (const StoredKey& key : group) load_key(workspace, key);
  }
  return count;
}

}  // namespace mayfly::store
