#include "store/feeds/feed_value.h"

#include <algorithm>

#include "resp/numbers.h"
#include "resp/writer.h"
#include "store/commands/stream_access.h"
#include "store/types/hash.h"
#include "store/types/list.h"
#include "store/types/set.h"
#include "store/types/sorted_set.h"

namespace mayfly::store {
namespace {

/// Writes a collection, but stops copying from it once that has passed a limit.
class CollectionWriter {
 public:
  CollectionWriter(resp::Buffer& bytes, std::size_t limit)
      : out_(bytes, resp::Protocol::resp2), room_(limit) {}

  /// Returns false if it did not fit.
  bool write(Entry entry, Instant fields_from) {
    switch (entry.type()) {
      case Type::list: write(List(entry)); break;
      case Type::set: write(Set(entry)); break;
      case Type::zset: write(SortedSet(entry)); break;
      case Type::hash: write(Hash(entry), fields_from); break;
      case Type::stream: write(entry.box<Stream>()->entries); break;
      case Type::string: break;
    }
    return fits_;
  }

 private:
  void write(const List& list) {
    out_.array(list.size());
    list.for_each([&](std::string_view element) { text(element); });
  }

  void write(const Set& set) {
    std::vector<std::string> members;
    set.for_each([&](std::string_view member) {
      if (admit(member)) members.emplace_back(member);
    });
    if (!fits_) return;
    std::ranges::sort(members);
    out_.bulks(members);
  }

  void write(const SortedSet& set) {
    out_.array(2 * set.size());
    set.for_each([&](std::string_view member, double score) {
      text(member);
      text(resp::NumberText(score).view());
    });
  }

  void write(const Hash& hash, Instant from) {
    std::vector<std::pair<std::string, std::string>> fields;
    hash.for_each([&](std::string_view name, std::string_view value, Instant deadline) {
      if (deadline >= from && admit(name) && admit(value)) fields.emplace_back(name, value);
    });
    if (!fits_) return;
    std::ranges::sort(fields);
    out_.array(2 * fields.size());
    for (const auto& [name, value] : fields) {
      out_.bulk(name);
      out_.bulk(value);
    }
  }

  void write(const StreamEntries& entries) {
    out_.array(entries.size());
    entries.for_each([&](const StreamEntry& entry) {
      if (!fits_) return;
      out_.array(2);
      text(IdText(entry.id).view());
      out_.array(2 * entry.field_count());
      entry.for_each_field([&](std::string_view name, std::string_view value) {
        text(name);
        text(value);
      });
    });
  }

  void text(std::string_view bytes) {
    if (admit(bytes)) out_.bulk(bytes);
  }

  bool admit(std::string_view bytes) {
    constexpr std::size_t framing = 16;
    fits_ = fits_ && bytes.size() + framing <= room_;
    if (fits_) room_ -= bytes.size() + framing;
    return fits_;
  }

  resp::Writer out_;
  std::size_t room_;
  bool fits_ = true;
};

}  // namespace

FeedValue::FeedValue(Entry entry, Instant fields_from, std::size_t longest_collection) {
  if (entry.type() == Type::string) {
    bytes_ = entry.payload();
  } else if (CollectionWriter(encoded_, longest_collection).write(entry, fields_from)) {
    bytes_ = encoded_.view();
  }
}

}  // namespace mayfly::store
