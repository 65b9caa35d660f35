#include <doctest/doctest.h>

#include "reports/findings/causes/matching_names.hpp"
#include "reports/model/overlaps.hpp"
#include "support/strings.hpp"

using namespace slowdiff;

namespace {

std::string shown(const std::vector<Finding>& findings) {
  std::vector<std::string> parts;
  for (const ListedFinding& one : listed(findings)) {
    parts.push_back(one.finding->message + (one.percent ? std::to_string(*one.percent) : ""));
  }
  return join(parts, " ");
}

}  // namespace

TEST_CASE("the shares that are shown add up to at most 100") {
  using Kind = FindingKind;
  CHECK(shown({{Kind::changed_code, "a", 0.6},
               {Kind::environment, "b", 0.9},
               {Kind::hot_function, "c", 0.55},
               {Kind::waiting, "d", 0.38}}) == "a60 b c d38");
  CHECK(shown({{Kind::syscalls, "a", 0.505}, {Kind::waiting, "b", 0.505}}) == "a51 b49");
  CHECK(shown({{Kind::syscalls, "a", 0.9}, {Kind::hot_function, "b", 0.8}}) == "a90 b");
}

TEST_CASE("a function is not listed again under its own changed line") {
  const Place place{"f", "a.c", 3};
  CHECK(shown({{.kind = FindingKind::changed_code, .message = "a", .share = 1, .source = place},
               {.kind = FindingKind::hot_function, .message = "b", .share = 1, .source = place}}) ==
        "a100");
}

TEST_CASE("C++ names match across versions") {
  CHECK(versionless("fmt::v8::detail::write<char, 2>") == "fmt::detail::write");
  CHECK(versionless("nlohmann::json_abi_v3_11_2::parse[abi:ne1800]") == "nlohmann::parse");
  CHECK(versionless("absl::lts_20230125::Mutex::Lock") == "absl::Mutex::Lock");
  CHECK(versionless("icu_72::Locale::operator<") == "icu::Locale::operator<");
  CHECK(versionless("sha256::round_2") == "sha256::round_2");

  const auto matches =
      matching_names({{{"main", "fmt::v7::write", "add<int>"}, "", 1}},
                     {{{"main", "fmt::v8::write", "add<int>", "add<long>"}, "", 1}});
  CHECK(matches == std::map<std::string, std::string>{{"fmt::v7::write", "fmt::v8::write"}});
}
