#include "scenarios/selection.hpp"

#include <algorithm>
#include <set>

#include "tests/scenarios/planning.hpp"

using namespace slowdiff;

namespace {

const std::string sweep = R"({"command": ["sort", "{size}"],
  "params": {"size": [1000, "1MB"], "mode": ["a"], "tool": "x"}, "full": {"size": ["50MB"]}})";

Param value_of(const std::string& json) {
  return plan_text(R"({"command": "true", "params": {"v": )" + json + "}}")[0].params.at("v");
}

std::vector<CasePlan> numbered_cases(int count) {
  std::vector<CasePlan> cases(count);
  for (int i = 0; i < count; ++i) cases[i].id = "s/n=" + std::to_string(i);
  return cases;
}

}  // namespace

TEST_CASE("ids hold the swept parameters, sorted by key") {
  CHECK(ids_of(plan_text(sweep)) == Words{"s/mode=a,size=1000", "s/mode=a,size=1000000"});
  CHECK(ids_of(plan_text(sweep, {.full = true})) == Words{"s/mode=a,size=50000000"});
  CHECK(ids_of(plan_text(R"({"name": "g", "command": "true",
    "params": [{"a": 1, "b": 1}, {"a": 1, "b": 2, "c": 3}]})")) == Words{"g/b=1", "g/b=2,c=3"});
}

TEST_CASE("a list under full replaces the grids, and inherits what they share") {
  const auto cases =
      plan_text(R"({"command": "true", "params": [{"a": 1, "b": 1}, {"a": 1, "b": 2}],
    "full": [{"b": 8}, {"b": 9}]})",
                {.full = true});
  CHECK(ids_of(cases) == Words{"s/b=8", "s/b=9"});
  CHECK(cases[0].params.at("a").text == "1");
}

TEST_CASE("one value pins a parameter, and several sweep it") {
  const auto pinned = plan_text(sweep, {.settings = {"size=2KiB"}, .full = true});
  CHECK(ids_of(pinned) == Words{"s/mode=a"});
  CHECK(pinned[0].params.at("size").number == 2048);
  CHECK(ids_of(plan_text(sweep, {.settings = {"size=1", "mode=m", R"(tool=p\,q,r,r)"}})) ==
        Words{"s/tool=p,q", "s/tool=r"});
}

TEST_CASE("quantities become numbers, and other values keep their spelling") {
  for (const auto& [json, text] : std::map<std::string, std::string>{{R"("2^31")", "2147483648"},
                                                                     {R"("1e6")", "1000000"},
                                                                     {"1e6", "1000000"},
                                                                     {R"("1.5GiB")", "1610612736"},
                                                                     {R"("5%")", "0.05"},
                                                                     {R"("200ms")", "0.2"},
                                                                     {R"("12")", "12"},
                                                                     {"0.50", "0.5"}}) {
    CHECK(value_of(json).text == text);
    CHECK(value_of(json).number);
  }
  for (const std::string text : {"3.10", "3.9", "007", "nan", "0x10", "1.2.3", "5 apples", ""}) {
    CHECK(value_of('"' + text + '"').text == text);
    CHECK_FALSE(value_of('"' + text + '"').number);
  }
  CHECK(value_of("12345678901234567891").text == "12345678901234567891");
  CHECK(value_of("true").text == "true");
}

TEST_CASE("a kernel gets defaults and numbers, and refuses what it does not know") {
  const auto gesv = plan_text(R"({"kernel": "gesv", "params": {"n": "030", "device": "gpu"}})");
  CHECK(gesv[0].id == "gesv");
  CHECK(gesv[0].params.at("n").number == 30);
  CHECK(gesv[0].params.at("method").text == "cusolver");
  CHECK_REFUSED(plan_scenarios({"serialize"}, {.settings = {"method=bluk"}}), "mean \"bulk\"");
  CHECK_REFUSED(plan_scenarios({"serialize"}, {.settings = {"metod=bulk"}}), "mean \"method\"");
  for (const char* setting : {"n=-1", "n=1.5", "n=many", "n=1e30"}) {
    CHECK_REFUSED(plan_scenarios({"gesv"}, {.settings = {setting}}), "whole number from 1");
  }
  CHECK_REFUSED(plan_scenarios({"seralize"}, {}), "mean \"serialize\"");
}

TEST_CASE("settings on the built-ins") {
  CHECK(plan_scenarios({}, {.full = true}).size() > builtin_names().size());
  const auto ids = [](const Words& sources, const Words& settings) {
    return ids_of(plan_scenarios(sources, {.settings = settings}));
  };
  CHECK(ids({"serialize"}, {"method=bulk"}) == ids({"serialize"}, {"method=per_element"}));
  CHECK(ids({"gesv"}, {"device=cpu", "n=8", "batch=1", "dtype=f32"}) ==
        Words{"gesv/method=lapack", "gesv/method=batched"});
  CHECK(ids({"gesv"}, {"device=cpu", "n=8", "batch=1", "dtype=f32", "method=warp"}) ==
        Words{"gesv"});
  CHECK(ids({"gesv"}, {"device=cpu,gpu"}) == ids({"gesv"}, {}));
  CHECK(ids({"overhead", "tcpstore"}, {"send=buffered"}).front() == ids({"overhead"}, {}).front());
}

TEST_CASE("the sides of a pair have the same ids") {
  const auto base = plan_text(sweep, {.side_settings = {"tool=a,b"}});
  const auto head = plan_text(sweep, {.other_side_settings = {"tool=a,b"}});
  CHECK(ids_of(base) == ids_of(head));
  CHECK(base[0].params.at("tool").text == "a,b");
  CHECK(ids_of(plan_scenarios({"serialize"}, {.side_settings = {"device=cpu"}})) ==
        ids_of(plan_scenarios({"serialize"}, {.side_settings = {"device=gpu"}})));
  CHECK_REFUSED(plan_text(sweep, {.other_side_settings = {"size=1"}}), "only one side");
  CHECK_REFUSED(plan_text(sweep, {.side_settings = {"tol=1"}}), "mean \"tool\"");
  CHECK_REFUSED(plan_command({"sort"}, {}, {.side_settings = {"LANG=C"}}), "env.LANG");
}

TEST_CASE("a pinned variable is in neither the id nor the parameters") {
  const auto pinned = plan_command({"true"}, {}, {.settings = {"env.LIMIT=1MB"}});
  CHECK(pinned[0].id == "true");
  CHECK(pinned[0].env.at("LIMIT") == "1MB");
  CHECK(pinned[0].params.empty());
  CHECK(ids_of(plan_command({"true"}, "t", {.settings = {"env.N=1,2"}})) ==
        Words{"t/env.N=1", "t/env.N=2"});
}

TEST_CASE("every template is filled") {
  const CasePlan plan = plan_text(R"({"params": {"p": "python3", "n": 4}, "cwd": "/d{n}",
    "python": {"interpreter": "{p}", "setup": ["a = {n}", "b = {}"], "stmt": "x = {n}, {m}"},
    "env": {"A": "{n}", "B": 1}, "before": "make {n}", "before_each": ["rm", "{n}"], "after": "",
    "threshold": "10%", "budget": "2s", "timeout": 9, "warmup": 3, "flush_l2": true})")[0];
  const auto& python = std::get<PythonWorkload>(plan.workload);
  CHECK(Words{python.interpreter, python.setup, python.stmt, plan.cwd} ==
        Words{"python3", "a = 4\nb = {}\n", "x = 4, {m}", "/d4"});
  CHECK(plan.env == std::map<std::string, std::string>{{"A", "4"}, {"B", "1"}});
  CHECK(std::vector{plan.before, plan.before_each, plan.after} ==
        std::vector<Argv>{{"make", "4"}, {"rm", "4"}, {}});
  CHECK(plan.threshold == 0.1);
  CHECK(plan.budget_seconds == 2);
  CHECK(plan.timeout_seconds == 9);
  CHECK(plan.warmup.calls == 3);
  CHECK(plan.flush_l2);
}

TEST_CASE("errors name the line, the key and the remedy") {
  for (const auto& example : std::map<std::string, std::string>{
           {"\n\"parms\": {}", "s.json:2: unknown key \"parms\"; did you mean \"params\"?"},
           {"\n\n\"cwd\": 3", "s.json:3: \"cwd\" must be a string, not a number"},
           {R"("plugin": "a.so")", "keep one"},
           {R"("params": {"n": []})", "empty list"},
           {R"("params": {"n": [[1]]})", "not a list"},
           {R"("params": {"n": "a\u0000b"})", "\\u0000"},
           {R"("params": {"size": 1}, "full": {"sise": 2})", "mean \"size\""},
           {R"("params": [{"a": 1}, {"b": 1}], "after": "rm {a}")", "\"after\": {a} has no value"},
           {R"("before": "echo 'a")", "\"before\": a ' is never closed"},
           {R"("threshold": 5)", "5% or 500%"},
           {R"("budget": "2MB")", "\"budget\" must be a time"},
           {R"("warmup": 0.5)", "must be auto"}}) {
    CHECK_REFUSED(plan_text(R"({"command": "true", )" + example.first + "}"),
                  example.second.c_str());
  }
  CHECK_REFUSED(plan_text("{}"), "nothing to measure");
  CHECK_REFUSED(plan_text(R"({"cases": []})"), "slowdiff show");
  CHECK_REFUSED(plan_text(sweep, {.settings = {"size"}}), "NAME=VALUE");
}

TEST_CASE("a huge sweep is refused before it is expanded") {
  Words settings;
  for (int i = 0; i < 64; ++i) settings.push_back("k" + std::to_string(i) + "=1,2");
  CHECK_REFUSED(plan_command({"true"}, {}, {.settings = settings}), "limited to 100000");
}

TEST_CASE("filters and devices choose cases and leave ids alone") {
  const auto all = plan_scenarios({"overhead", "tcpstore"}, {});
  CHECK(ids_of(select_cases(all, {.filters = {"*op=add", "*op=set*"}, .device = "gpu"}).cases) ==
        Words{"overhead/device=gpu,op=add"});
  CHECK(select_cases(plan_text(sweep), {.device = "gpu"}).cases.size() == 2);
  CHECK(matches_filters("test[a-1]", {"test[a-1]"}));
  CHECK_REFUSED(select_cases(all, {.filters = {"tcp"}}), "'*tcp*'");
  CHECK_REFUSED(select_cases(all, {.filters = {"tcp*"}, .device = "gpu"}), "--device gpu");
  for (const char* shard : {"0/2", "3/2", "1", "1/0", "a/b", "1/2/3"}) {
    CHECK_REFUSED(select_cases(all, {.shard = shard}), "I/N");
  }
}

TEST_CASE("shards are balanced, cover the suite, and barely move when it changes") {
  std::set<std::string> seen, suites;
  int moved = 0;
  for (int index = 1; index <= 7; ++index) {
    const Selection selection{.shard = std::to_string(index) + "/7"};
    const SelectedCases selected = select_cases(numbered_cases(100), selection);
    CHECK((selected.cases.size() == 14 || selected.cases.size() == 15));
    suites.insert(selected.shard->suite);

    auto changed = numbered_cases(101);
    std::reverse(changed.begin(), changed.end());
    const SelectedCases later = select_cases(changed, selection);
    CHECK(later.shard->suite != selected.shard->suite);
    const Words later_ids = ids_of(later.cases);
    for (const std::string& id : ids_of(selected.cases)) {
      CHECK(seen.insert(id).second);
      moved += std::count(later_ids.begin(), later_ids.end(), id) == 0 ? 1 : 0;
    }
  }
  CHECK(seen.size() == 100);
  CHECK(suites.size() == 1);
  CHECK(moved < 10);
}
