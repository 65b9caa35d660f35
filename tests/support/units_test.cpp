#include "support/units.hpp"

#include <doctest/doctest.h>

#include "support/error.hpp"

using namespace slowdiff;

TEST_CASE("quantities are read exactly") {
  CHECK(parse_quantity("50MB")->value == 50e6);
  CHECK(parse_quantity("2 GiB")->unit == Unit::bytes);
  CHECK(parse_quantity("2^31")->value == 2147483648.0);
  CHECK(parse_quantity("200ms")->value == 0.2);
  CHECK(parse_quantity("7%")->value == 0.07);
  for (const char* text : {"", "MB", "1,5", "1 ", "inf", "nan", "2^", "9^999", "1e999", "5M"}) {
    CHECK_FALSE(parse_quantity(text));
  }
}

TEST_CASE("figures are printed to three digits, in a unit that suits them") {
  CHECK(plain_number(1e15) == "1000000000000000");
  CHECK(plain_number(0.1) == "0.1");
  CHECK(format_seconds(0.006131) == "6.13 ms");
  CHECK(format_seconds(0.99999) == "1.00 s");
  CHECK(format_bytes(100 << 20) == "100 MiB");
  CHECK(format_count(0.25) == "0.25");
  CHECK(format_count(1.2e6) == "1.20 M");
  CHECK(format_change(1.042) == "+4.2%");
  CHECK(format_change(0.69) == "-31%");
  CHECK(format_change_like(1.8, 2.1) == "1.80×");
  CHECK(format_change_like(2.1, 1.8) == "+110%");
  CHECK(format_change(4.9) == "4.90×");
}

TEST_CASE("a near miss gets one suggestion, and anything else the choices") {
  CHECK(suggest("bluk", {"per_element", "bulk"}) == "did you mean \"bulk\"?");
  CHECK(suggest("Per-Element", {"per_element", "bulk"}) == "did you mean \"per_element\"?");
  CHECK(suggest("fast", {"per_element", "bulk"}) == "choose from per_element, bulk");
}
