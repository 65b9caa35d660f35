// Judges stored reports with each widening left out in turn.
// Reads lines of two paths, base and head. Prints a line for each widening, with how many cases
// were called slower and how many faster. Each case is judged as if it were alone.
#include <fmt/core.h>

#include <array>
#include <iostream>
#include <map>

#include "reports/compare/stored_verdict.hpp"
#include "reports/import/read_document.hpp"

namespace {

using slowdiff::Widening;

struct Row {
  const char* name;
  std::optional<Widening> left_out;
  std::map<slowdiff::Verdict, int> verdicts;
};

}  // namespace

int main() {
  using namespace slowdiff;
  std::array rows{Row{"none", std::nullopt},
                  Row{"assumed_drift", Widening::assumed_drift},
                  Row{"thin_data", Widening::thin_data},
                  Row{"compute_shift", Widening::compute_shift},
                  Row{"emptied_caches", Widening::emptied_caches},
                  Row{"load", Widening::load},
                  Row{"uncorrected_ratio", Widening::uncorrected_ratio},
                  Row{"stopwatch", Widening::stopwatch}};
  for (std::string base_path, head_path; std::cin >> base_path >> head_path;) {
    const Report base = read_report(base_path), head = read_report(head_path);
    for (const Match& match : match_cases(base, head)) {
      if (!match.base || !match.head || !match.base->seconds || !match.head->seconds) continue;
      for (Row& row : rows) {
        ++row.verdicts[judge_stored(*match.base, *match.head, {.left_out = row.left_out}).verdict];
      }
    }
  }
  for (Row& row : rows) {
    fmt::print("{} {} {}\n", row.name, row.verdicts[Verdict::slower],
               row.verdicts[Verdict::faster]);
  }
}
