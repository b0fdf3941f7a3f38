#include "store/types/rank_tree.h"

#include <catch2/catch.hpp>
#include <deque>
#include <random>

using namespace mayfly::store;

namespace {

std::deque<double> walk_up(const RankTree& tree) {
  std::deque<double> scores;
  if (tree.size() == 0) return scores;
  for (auto cursor = tree.at(0); scores.size() < tree.size(); cursor.forward()) {
    scores.push_back(cursor->score);
  }
  return scores;
}

std::deque<double> walk_down(const RankTree& tree) {
  std::deque<double> scores;
  if (tree.size() == 0) return scores;
  for (auto cursor = tree.at(tree.size() - 1); scores.size() < tree.size(); cursor.backward()) {
    scores.push_front(cursor->score);
  }
  return scores;
}

void fill_rising(RankTree& tree, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) tree.insert(i, {static_cast<double>(i), nullptr});
}

}  // namespace

TEST_CASE("the rank tree agrees with a sorted sequence as it grows and shrinks") {
  const double drift = GENERATE(0.0, 1e6, -1e6, 1e3);
  const std::int64_t balance = heap::balance;
  std::mt19937_64 random(7);
  RankTree tree;
  std::deque<double> model;

  const auto insert = [&](double score) {
    const std::size_t rank =
        tree.count_while([&](const RankTree::Item& item) { return item.score < score; });
    const auto place = std::ranges::lower_bound(model, score);
    if (rank != static_cast<std::size_t>(place - model.begin())) FAIL("wrong rank of " << score);
    tree.insert(rank, {score, nullptr});
    model.insert(place, score);
  };
  const auto erase = [&](std::size_t most) {
    const std::size_t count = std::min(1 + random() % most, model.size());
    const std::size_t last_start = model.size() - count;
    const std::size_t rank = std::array{0UL, last_start, random() % (last_start + 1)}[random() % 3];
    if (tree.at(rank)->score != model[rank]) FAIL("wrong item at " << rank);
    tree.erase(rank, count);
    const auto first = model.begin() + static_cast<std::ptrdiff_t>(rank);
    model.erase(first, first + static_cast<std::ptrdiff_t>(count));
  };

  // Past 30 * 31 * 31 items there are three levels of branches.
  for (int step = 0; step < 45'000 || !model.empty(); ++step) {
    const bool growing = step < 45'000;
    if (model.empty() || random() % 10 < (growing ? 9U : 3U)) {
      insert(static_cast<double>(random() % 100'000) + drift * step);
    } else {
      erase(growing || random() % 50 > 0 ? 3 : 1500);
    }
    if (step % 1000 == 0) {
      REQUIRE((walk_up(tree) == model));
      REQUIRE((walk_down(tree) == model));
    }
  }
  CHECK(tree.size() == 0);
  CHECK(tree.footprint() == 0);
  CHECK(heap::balance == balance);
}

TEST_CASE("a search of the rank tree looks at a logarithmic number of items") {
  RankTree tree;
  fill_rising(tree, 1 << 18);
  int looks = 0;
  CHECK(tree.count_while([&](const RankTree::Item& item) {
    ++looks;
    return item.score < 200'000;
  }) == 200'000);
  CHECK(looks <= 22);
}

TEST_CASE("rising scores leave the rank tree's nodes nearly full") {
  RankTree tree;
  fill_rising(tree, 100'000);
  CHECK(tree.footprint() < 100'000 * sizeof(RankTree::Item) * 4 / 3);
}
