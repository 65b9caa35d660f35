#include "reports/model/masking.hpp"

#include <utility>

namespace slowdiff {
namespace {

std::string masked_by_name(std::string_view text) {
  return Secrets().masked(text);
}

std::string masked_value(const std::string& key, const std::string& value) {
  // Most tools that record variables keep them under a prefix of their own.
  const bool is_secret =
      is_secret_name(key) || is_secret_name(std::string_view(key).substr(key.rfind('.') + 1));
  return is_secret ? mask_of(key, value) : masked_by_name(value);
}

// Walks a document. It learns from what names a case, and then masks what is said about it.
class Masker {
 public:
  explicit Masker(Secrets known) : secrets_(std::move(known)) {}

  void operator()(Report& report) {
    for (Case& measured : report.cases) mask_names(measured);
    for (Case& measured : report.cases) {
      mask(measured.reason, measured.stderr_tail, measured.notes, measured.gpu);
      mask_facts(measured.environment);
      for (auto& [what, why] : measured.unavailable) mask(why);
    }
    mask_facts(report.environment);
    mask(report.shards, report.findings, report.notes);
  }

  void operator()(Diff& diff) {
    for (CaseDiff& compared : diff.cases) {
      mask_id(compared.id);
      mask_id(compared.base_id);
      mask_changes(compared.params);
    }
    secrets_.learn_from(diff.base_name);
    secrets_.learn_from(diff.head_name);
    for (CaseDiff& compared : diff.cases) {
      mask(compared.reason, compared.findings, compared.notes, compared.base_gpu,
           compared.head_gpu);
    }
    mask_changes(diff.environment);
    mask(diff.base_name, diff.head_name, diff.shards, diff.notes);
  }

  void operator()(Bisection& bisection) {
    (*this)(bisection.diff);
    mask(bisection.subject, bisection.reason);
    for (BisectStep& step : bisection.steps) mask(step.subject, step.reason);
  }

  void operator()(History& history) {
    for (CaseHistory& series : history.cases) mask_id(series.id);
    for (CaseHistory& series : history.cases) {
      if (series.failure) mask(series.failure->reason);
    }
    mask(history.files, history.notes);
  }

 private:
  void mask_names(Case& measured) {
    std::string id = masked_id(measured.id, measured.scenario, measured.params);
    if (id != measured.id) new_ids_[measured.id] = id;
    for (const auto& [key, param] : measured.params) secrets_.learn(key, param.text);
    if (!measured.id.starts_with(measured.scenario)) secrets_.learn_from(measured.id);
    measured.id = std::move(id);
    mask_id(measured.scenario);
    measured.params = masked_params(std::move(measured.params));
  }

  void mask_id(std::string& id) {
    secrets_.learn_from(id);
    id = masked_by_name(id);
  }

  static void mask_facts(Environment& facts) {
    for (auto& [key, value] : facts) value = masked_value(key, value);
  }

  void mask_changes(std::vector<Change>& changes) {
    for (Change& change : changes) {
      for (auto* side : {&change.base, &change.head}) {
        if (!*side) continue;
        secrets_.learn(change.key, **side);
        *side = masked_value(change.key, **side);
      }
    }
  }

  void mask(std::string& text) const {
    if (!text.empty()) text = secrets_.masked(text);
  }

  static void mask(Shard& shard) { mask_facts(shard.environment); }

  void mask(Finding& finding) const {
    mask(finding.message);
    finding.evidence = masked(finding.evidence);
    for (std::string& id : finding.cases) {
      id = new_ids_.contains(id) ? new_ids_.at(id) : masked_by_name(id);
    }
  }

  Value masked(const Value& value) const {
    if (value.is(Value::Kind::string)) return secrets_.masked(value.text());
    if (value.items().empty() && value.members().empty()) return value;
    Value result = value.items().empty() ? Value::object() : Value::array();
    for (const Value& item : value.items()) result.push(masked(item));
    for (const auto& [key, member] : value.members()) result.append(key, masked(member));
    return result;
  }

  // A program names its own ranges.
  void mask(std::optional<GpuActivity>& gpu) const {
    if (gpu) mask(*gpu);
  }

  void mask(GpuActivity& gpu) const {
    for (auto* totals : {&gpu.ranges, &gpu.idle}) {
      for (NamedTotal& total : *totals) mask(total.name);
    }
    for (TimelineSpan& span : gpu.timeline) mask(span.name);
    for (WorkTotal& total : gpu.work) {
      mask(total.origin.op, total.origin.range);
      if (total.kind == WorkKind::idle) mask(total.name);
    }
    for (RankActivity& rank : gpu.ranks) mask(rank.gpu);
    mask(gpu.incomplete);
  }

  template <class T>
  void mask(std::vector<T>& items) const {
    for (T& item : items) mask(item);
  }

  void mask(auto& first, auto& second, auto&... others) const {
    mask(first);
    mask(second, others...);
  }

  Secrets secrets_;
  std::map<std::string, std::string> new_ids_;
};

}  // namespace

Params masked_params(Params params, const SecretKeys& keys) {
  for (auto& [key, param] : params) {
    const std::string text =
        keys.contains(key) ? mask_of(key, param.text) : masked_value(key, param.text);
    if (text != param.text) param = {text};
  }
  return params;
}

std::string masked_id(const std::string& id, const std::string& scenario, const Params& params,
                      const SecretKeys& keys) {
  const std::size_t name_size = id.starts_with(scenario) ? scenario.size() : 0;
  std::string swept = id.substr(name_size);
  for (const auto& [key, shown] : masked_params(params, keys)) {
    const std::string& value = params.at(key).text;
    if (shown.text == value) continue;
    // pytest-benchmark's ids hold the value alone, in brackets and between dashes.
    for (const std::string& before :
         {"/" + key + "=", "," + key + "=", std::string("["), std::string("-")}) {
      const std::size_t at = swept.find(before + value);
      if (at == std::string::npos) continue;
      swept.replace(at + before.size(), value.size(), shown.text);
      break;
    }
  }
  return masked_by_name(id.substr(0, name_size)) + masked_by_name(swept);
}

void mask_secrets(Document& document, Secrets known) {
  std::visit(Masker(std::move(known)), document);
}

void mask_like(const Report& other, Report& report) {
  std::map<std::string, SecretKeys> by_scenario;
  for (const Case& measured : other.cases) {
    for (const auto& [key, param] : measured.params) {
      if (is_mask(param.text)) by_scenario[measured.scenario].insert(key);
    }
  }
  for (Case& measured : report.cases) {
    const auto keys = by_scenario.find(measured.scenario);
    if (keys == by_scenario.end()) continue;
    measured.id = masked_id(measured.id, measured.scenario, measured.params, keys->second);
    measured.params = masked_params(std::move(measured.params), keys->second);
  }
}

}  // namespace slowdiff
