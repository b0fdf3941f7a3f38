#include "store/types/sorted_set.h"

#include <cmath>

namespace mayfly::store {
namespace {

/// A member on its way into the packed form.
class PackedMember {
 public:
  /// It points into `member`.
  explicit PackedMember(const Scored& member)
      : name_(packed::Item::plain(member.name)), score_(item_of(member.score)) {}

  std::size_t size() const { return name_.size() + score_.size(); }
  void write(char* at) const { score_.write(name_.write(at)); }

 private:
  static packed::Item item_of(const double& score) {
    if (std::abs(score) < 0x1p63) {
      const auto whole = static_cast<std::int64_t>(score);
      if (static_cast<double>(whole) == score) return packed::Item(whole);
    }
    return packed::Item::plain({reinterpret_cast<const char*>(&score), sizeof score});
  }

  packed::Item name_;
  packed::Item score_;
};

bool is_packable(const Scored& member) {
  return member.name.size() <= SortedSet::longest_packed_name;
}

template <class Value>
bool is_below_cut(const Value& value, const Value& bound, SortedSet::Side side) {
  return side == SortedSet::Side::before ? value < bound : value <= bound;
}

}  // namespace

SortedSet::Value::Value(std::span<const Scored> members) {
  if (members.size() > most_packed || !std::ranges::all_of(members, is_packable)) {
    box = std::make_unique<SortedIndex>();
    for (const Scored& member : members) box->append(member);
    return;
  }
  packed.push_back(static_cast<char>(members.size()));
  for (const Scored& member : members) {
    const PackedMember encoded(member);
    const std::size_t offset = packed.size();
    packed.resize(offset + encoded.size());
    encoded.write(&packed[offset]);
  }
}

SortedSet::Lookup SortedSet::find(std::string_view name) const {
  Lookup found;
  found.name = name;
  if (const SortedIndex* large = index()) {
    found.node_ = large->by_name().find(name);
    if (found.node_ != nullptr) found.score = found.node_->score;
  } else if (packed::Cursor cursor = packed_at(0); cursor.seek(packed::Item::plain(name), 2)) {
    found.offset_ = cursor.offset();
    found.score = unpack(cursor.at()).score;
  }
  return found;
}

Scored SortedSet::at(std::size_t rank) const {
  const SortedIndex* const large = index();
  if (large == nullptr) return unpack(packed_at(rank).at());
  const RankTree::Cursor item = large->order().at(rank);
  return {item->member->key(), item->score};
}

template <class Predicate>
SortedSet::Position SortedSet::packed_after(Predicate precedes) const {
  std::size_t rank = 0;
  packed::Cursor cursor = packed_at(0);
  for (; !cursor.done() && precedes(unpack(cursor.at())); cursor.skip(2)) ++rank;
  return {rank, cursor.offset()};
}

std::size_t SortedSet::rank_of(const Scored& member) const {
  if (const SortedIndex* large = index()) return large->rank_of(member);
  return packed_after([&](const Scored& other) { return other < member; }).rank;
}

std::size_t SortedSet::rank_at_score(double score, Side side) const {
  const auto is_below = [&](const auto& member) { return is_below_cut(member.score, score, side); };
  const SortedIndex* const large = index();
  return large != nullptr ? large->order().count_while(is_below) : packed_after(is_below).rank;
}

std::size_t SortedSet::rank_at_name(std::string_view name, Side side) const {
  const SortedIndex* const large = index();
  if (large != nullptr && at(0).score == at(size() - 1).score) {
    return large->order().count_while(
        [&](const RankTree::Item& item) { return is_below_cut(item.member->key(), name, side); });
  }
  // Among mixed scores the names may be out of order. Halving the ranks then still gives an answer
  // that depends on the members alone, not on the form or the shape of the tree, as replay needs.
  std::size_t low = 0;
  for (std::size_t high = size(); low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (is_below_cut(at(middle).name, name, side)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void SortedSet::put(const Lookup& member, double score) {
  const Scored scored{member.name, score};
  if (SortedIndex* large = index()) {
    return member.score ? large->rescore(*member.node_, score) : large->insert(scored);
  }
  if (member.score) erase_packed(member.offset_, 1);
  if (size() < most_packed && is_packable(scored)) return insert_packed(scored);

  auto large = std::make_unique<SortedIndex>();
  for_each([&](std::string_view name, double present) { large->append({name, present}); });
  large->insert(scored);
  entry_.set_box(std::move(large));
}

bool SortedSet::remove(std::string_view name) {
  if (SortedIndex* large = index()) return large->erase(name);
  const Lookup member = find(name);
  if (member.score) erase_packed(member.offset_, 1);
  return member.score.has_value();
}

void SortedSet::erase(std::size_t first, std::size_t count) {
  if (count == 0) return;
  SortedIndex* const large = index();
  if (large == nullptr) return erase_packed(packed_at(first).offset(), count);
  // Copying a small remainder is quicker, and the old value is then freed in slices.
  constexpr std::size_t many = 1024;
  if (count < many || size() - count > count / 3) return large->erase(first, count);
  entry_.set_box(large->without(first, count));
}

void SortedSet::insert_packed(const Scored& member) {
  if (payload().empty()) entry_.splice(0, 0, 1)[0] = 0;
  const std::size_t offset =
      packed_after([&](const Scored& other) { return other < member; }).offset;
  const PackedMember encoded(member);
  encoded.write(entry_.splice(offset, 0, encoded.size()).data());
  entry_.writable_payload()[0] = static_cast<char>(size() + 1);
}

void SortedSet::erase_packed(std::size_t offset, std::size_t count) {
  packed::Cursor end(payload(), offset);
  end.skip(2 * count);
  entry_.splice(offset, end.offset() - offset, 0);
  entry_.writable_payload()[0] = static_cast<char>(size() - count);
}

}  // namespace mayfly::store
