#include "store/types/sorted_index.h"

namespace mayfly::store {

ScoredMember* ScoredMember::make(const Scored& member) {
  const auto name = packed::Item::plain(member.name);
  auto* const made = new (heap::allocate(sizeof(ScoredMember) + name.size())) ScoredMember;
  made->score = member.score;
  name.write(reinterpret_cast<char*>(made + 1));
  return made;
}

std::size_t SortedIndex::rank_of(const Scored& member) const {
  // Only a tie reads the item's name.
  return order_.count_while([&](const RankTree::Item& item) {
    return item.score == member.score ? item.member->key() < member.name
                                      : item.score < member.score;
  });
}

void SortedIndex::insert_at(std::size_t rank, const Scored& member) {
  const auto added = by_name_.emplace(member.name, [&] { return ScoredMember::make(member); });
  order_.insert(rank, {member.score, added.first});
}

void SortedIndex::rescore(ScoredMember& member, double score) {
  order_.erase(rank_of({member.key(), member.score}), 1);
  member.score = score;
  order_.insert(rank_of({member.key(), score}), {score, &member});
}

bool SortedIndex::erase(std::string_view name) {
  const auto member = by_name_.extract(name);
  if (member) order_.erase(rank_of({name, member->score}), 1);
  return member != nullptr;
}

void SortedIndex::erase(std::size_t first, std::size_t count) {
  walk<&RankTree::Cursor::forward>(first, count, [&](const Scored& member) {
    by_name_.extract(member.name);
    return true;
  });
  order_.erase(first, count);
}

std::unique_ptr<SortedIndex> SortedIndex::without(std::size_t first, std::size_t count) const {
  auto copy = std::make_unique<SortedIndex>();
  copy->by_name_.take_order_of(by_name_);
  const auto keep = [&](const Scored& member) {
    copy->append(member);
    return true;
  };
  const std::size_t end = first + count;
  if (first > 0) walk<&RankTree::Cursor::forward>(0, first, keep);
  if (end < order_.size()) walk<&RankTree::Cursor::forward>(end, order_.size() - end, keep);
  return copy;
}

std::unique_ptr<Boxed> SortedIndex::clone() const { return without(0, 0); }

std::size_t SortedIndex::footprint() const {
  return sizeof *this + order_.footprint() +
         by_name_.footprint([](const ScoredMember& member) { return member.bytes(); });
}

}  // namespace mayfly::store
