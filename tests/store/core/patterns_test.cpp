#include <catch2/catch.hpp>
#include <set>

#include "resp/reader.h"
#include "store/glob.h"
#include "tests/support/dice.h"

namespace mayfly::test {
namespace {

std::string text_of(Dice& dice, const Words& pieces) {
  std::string text;
  for (std::size_t left = dice.below(6); left > 0; --left) text += dice.pick(pieces);
  return text;
}

TEST_CASE("a message reaches exactly the patterns that match, as they come and go") {
  Dice dice(1);
  Rig rig;
  std::set<std::string> patterns;
  for (int turn = 0; turn < 4000; ++turn) {
    const bool mostly_adding = turn / 500 % 2 == 0;
    if (patterns.empty() || dice.chance(mostly_adding ? 80 : 10)) {
      const std::string pattern = text_of(dice, {"a", "b", "ab", "*", "?", "[ab]", "\\*", "["});
      rig.send({"PSUBSCRIBE", *patterns.insert(pattern).first}, 2);
    } else {
      const auto gone = std::next(patterns.begin(), dice.between(0, std::ssize(patterns) - 1));
      rig.send({"PUNSUBSCRIBE", *gone}, 2);
      patterns.erase(gone);
    }

    const std::string channel = text_of(dice, {"a", "b", "ab", "*"});
    std::multiset<std::string> expected;
    for (const std::string& pattern : patterns) {
      if (store::glob_matches(pattern, channel)) expected.insert(pattern);
    }
    REQUIRE(rig.send({"PUBLISH", channel, "text"}) == integer(std::ssize(expected)));
    std::multiset<std::string> heard;
    const std::string mail = rig.take_mail(2);
    std::string_view rest = mail;
    while (const auto push = resp::read_reply(rest)) heard.insert(push->elements.at(1).text);
    REQUIRE(heard == expected);
  }
}

}  // namespace
}  // namespace mayfly::test
