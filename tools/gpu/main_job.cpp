// The part of gpu-check that compares commits of a small project, as a user does.

#include <fmt/core.h>

#include "reports/json/fields.hpp"
#include "reports/model/names.hpp"
#include "support/json_text.hpp"
#include "support/units.hpp"
#include "tools/gpu/session.hpp"

namespace slowdiff::gpu_check {
namespace {

void compare(Session& session, const char* list, const Arguments& build) {
  const Value document = read_json_file(session.tool("main.json"));
  const Field top(document, "main.json");
  for (const Value& item : top[list].items()) {
    const Field entry = top.item(item);
    Arguments arguments = build;
    arguments.insert(arguments.end(), {"--git", "base.." + entry["tag"].text()});
    for (const Value& word : entry["ab"].items()) arguments.push_back(word.text());
    const std::string name = entry["name"].text();
    const std::optional<Diff> diff = session.diff("ab", "main-" + name, arguments);
    if (!diff) continue;
    const CaseDiff& compared = diff->cases.at(0);
    std::vector<std::string> remarks;
    if (compared.ratio) remarks.push_back(format_change(*compared.ratio));
    if (!compared.findings.empty()) remarks.push_back(compared.findings[0].message);
    session.add_row(name, {}, judge_commit(compared, entry["line"].value().text()), remarks);
  }
}

}  // namespace

void check_main_job(Session& session) {
  if (session.on_stand_in()) return session.add_skipped("commits", "they need a real device");
  const std::string project = session.settings().results + "/project";
  if (!session.execute({session.tool("make-project"), project})) {
    return session.add_row("making the project", {}, {session.output()});
  }
  session.work_in(project);
  if (session.execute({"sh", "-c", "nvcc --version"})) {
    compare(session, "nvcc", {"--build", "nvcc -O2 -arch=native render.cu -o render"});
  } else {
    session.add_skipped("CUDA C++", "nvcc is not on PATH");
  }
  if (session.has_torch()) compare(session, "pytorch", {});
  session.work_in({});
}

}  // namespace slowdiff::gpu_check
