#include "reports/render/outline/kernel_tables.hpp"

#include <map>

#include "reports/model/kernel_code.hpp"
#include "reports/render/outline/variants.hpp"
#include "reports/render/outline/wording.hpp"
#include "support/strings.hpp"

namespace slowdiff {

void add_kernel_resources(Outline& outline, const Report& report) {
  constexpr std::size_t most_unfolded_kernels = 20;
  constexpr std::pair<const char*, const char*> columns[] = {{"registers", "registers"},
                                                             {"local", "local_bytes"},
                                                             {"shared", "shared_bytes"},
                                                             {"code", "code_bytes"},
                                                             {"occupancy", "occupancy"}};
  std::map<std::pair<int, std::string>, Table> tables;
  for (const Case& kernel : report.cases) {
    const std::string architecture = param_text(kernel, "arch");
    Row& row = tables[{architecture_number(architecture), architecture}].rows.emplace_back();
    row.cells.push_back({replaced(kernel.id, "/arch=" + architecture, "")});
    for (const auto& [title, metric] : columns)
      row.cells.push_back({format_metric(figure_of(kernel, metric), metric)});
  }
  for (auto& [architecture, table] : tables) {
    table.columns.push_back({"kernel"});
    for (const auto& [title, metric] : columns) {
      table.columns.push_back({title, contains(metric, "_bytes") ? Align::unit : Align::right});
    }
    outline.add({architecture.second,
                 Tone::strong,
                 {},
                 {std::move(table)},
                 report.cases.size() > most_unfolded_kernels});
  }
  outline.legend = {
      {"Nothing was run. local: a thread's stack and spills. shared: a block's static "
       "shared memory. occupancy: the most that these allow.",
       Tone::quiet}};
}

}  // namespace slowdiff
