#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "reports/import/csv_text.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// What Nsight Compute says of one launch, kept as text until the file's locale is known.
class LaunchMetrics {
 public:
  // By its name on the raw page, or its label on the details page.
  static bool is_wanted(const std::string& metric);

  void add(const std::string& metric, const std::string& unit, const std::string& value);
  // The details page has some counters only in the text of its advice.
  void add_advice(std::string_view rule, std::string_view text);

  bool has_duration() const;
  // Absent where it could not be measured. Throws InputError for what is no time.
  std::optional<double> seconds(const LocalNumbers& numbers) const;
  Figures counters(const LocalNumbers& numbers) const;

 private:
  struct Written {
    std::string unit, value;
  };

  // The sum of the metrics between "+" in `names`. Absent unless it has the first.
  std::optional<double> sum_of(std::string_view names, const LocalNumbers& numbers) const;

  std::map<std::string, Written, std::less<>> metrics_;
  bool has_advice_ = false;
};

}  // namespace slowdiff
