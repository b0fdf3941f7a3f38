#include "resp/numbers.h"

#include <bit>
#include <catch2/catch.hpp>
#include <cmath>
#include <random>

namespace mayfly::resp {
namespace {

TEST_CASE("an integer has one spelling") {
  for (const std::int64_t value : {INT64_MIN, -1L, 0L, 10L, INT64_MAX}) {
    CHECK(NumberText(value).view() == std::to_string(value));
    CHECK(parse_integer(std::to_string(value)) == value);
  }
  for (const char* text : {"", "-", "+1", " 1", "1 ", "01", "-0", "-01", "1.0", "0x1",
                           "9223372036854775808", "-9223372036854775809"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_integer(text));
  }
}

TEST_CASE("doubles are spelled as Valkey's ZSCORE spells them") {
  const std::pair<const char*, const char*> cases[] = {
      {"0", "0"},
      {"+1", "1"},
      {".5", "0.5"},
      {"5.", "5"},
      {"-0.1", "-0.1"},
      {"1e+2", "100"},
      {"Infinity", "inf"},
      {"-inf", "-inf"},
      {"1e-6", "0.000001"},
      {"1e-7", "1e-7"},
      {"1.234e-4", "1.234e-4"},
      {"1.2345678e-3", "0.0012345678"},
      {"5e-324", "5e-324"},
      {"1e18", "1000000000000000000"},
      {"1e19", "1e+19"},
      {"4611686018427387904", "4611686018427387904"},
      {"9223372036854775808", "9223372036854776000"},
      {"1.7976931348623157e308", "1.7976931348623157e+308"},
  };
  for (const auto& [given, spelled] : cases) {
    CHECK(NumberText(parse_double(given).value()).view() == spelled);
  }
}

TEST_CASE("what is no number, or leaves the range, is refused") {
  for (const char* text : {"", "nan", " 1", "1 ", "+-1", "++1", "1e", "1e9999", "1e-9999"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_double(text));
    CHECK_FALSE(parse_long_double(text));
  }
}

TEST_CASE("every double reads back as itself") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 5000; ++round) {
    const auto any = std::bit_cast<double>(random());
    if (!std::isfinite(any)) continue;
    int exponent = 0;
    const double moderate = std::ldexp(std::frexp(any, &exponent), round % 120 - 30);
    REQUIRE(parse_double(NumberText(any).view()) == any);
    REQUIRE(parse_double(NumberText(moderate).view()) == moderate);
  }
}

TEST_CASE("INCRBYFLOAT's numbers have no exponent, trailing zeros or negative zero") {
  CHECK(format_long_double(parse_long_double("10.5").value() + 0.1L) == "10.6");
  CHECK(format_long_double(parse_long_double("5.0e3").value()) == "5000");
  CHECK(format_long_double(1e20L) == "100000000000000000000");
  CHECK(format_long_double(-1e-30L) == "0");
}

}  // namespace
}  // namespace mayfly::resp
