#include "reports/model/masking.hpp"

#include <utility>

namespace slowdiff {
namespace {

using Kind = Secrets::Kind;

// Masks what is said about cases, once their secrets are known.
class TextMasker {
 public:
  explicit TextMasker(const Secrets& secrets) : secrets_(secrets) {}

  void operator()(std::string& text) const {
    if (!text.empty()) text = secrets_.masked(text);
  }

  void operator()(Finding& finding) const {
    (*this)(finding.message, finding.source);
    finding.evidence = masked(finding.evidence);
  }

  void operator()(Place& place) const { symbols(place.function, place.file); }

  void operator()(Site& site) const { symbols(site.place.function, site.place.file, site.leaf); }

  void operator()(SampledStack& stack) const {
    for (std::string& frame : stack.frames) symbols(frame);
  }

  void operator()(StackChange& stack) const {
    for (std::string& frame : stack.frames) symbols(frame);
  }

  void operator()(Profile& profile) const {
    (*this)(profile.stacks, profile.python_stacks, profile.sites);
    symbol_keys(profile.libraries);
    symbol_keys(profile.page_faults);
  }

  // A program names its own ranges and threads.
  void operator()(GpuActivity& gpu) const {
    for (auto* totals : {&gpu.ranges, &gpu.idle}) {
      for (NamedTotal& total : *totals) (*this)(total.name);
    }
    for (NamedTotal& total : gpu.kernels) symbols(total.name);
    for (TimelineSpan& span : gpu.timeline) (*this)(span.name, span.track);
    for (WorkTotal& total : gpu.work) {
      Origin& origin = total.origin;
      (*this)(origin.op, origin.range, origin.source);
      symbols(origin.forward_op, origin.module, origin.shapes);
      total.kind == WorkKind::idle ? (*this)(total.name) : symbols(total.name);
    }
    for (RankActivity& rank : gpu.ranks) (*this)(rank.gpu);
    (*this)(gpu.incomplete);
  }

  template <class T>
  void operator()(std::optional<T>& item) const {
    if (item) (*this)(*item);
  }

  template <class T>
  void operator()(std::vector<T>& items) const {
    for (T& item : items) (*this)(item);
  }

  void operator()(auto& first, auto& second, auto&... others) const {
    (*this)(first);
    (*this)(second, others...);
  }

 private:
  void symbols(auto&... names) const { ((names = secrets_.masked(names, Kind::symbol)), ...); }

  template <class Map>
  void symbol_keys(Map& map) const {
    Map renamed;
    for (auto& [key, value] : map) renamed[secrets_.masked(key, Kind::symbol)] = std::move(value);
    map = std::move(renamed);
  }

  Value masked(const Value& value) const {
    if (value.is(Value::Kind::string)) return secrets_.masked(value.text());
    if (value.items().empty() && value.members().empty()) return value;
    Value result = value.items().empty() ? Value::object() : Value::array();
    for (const Value& item : value.items()) result.push(masked(item));
    for (const auto& [key, member] : value.members()) result.append(key, masked(member));
    return result;
  }

  const Secrets& secrets_;
};

// Walks a document. It learns from all that names a case before it masks anything, since one id
// may hold a value that only another shows to be a secret.
class Masker {
 public:
  explicit Masker(Secrets& known) : secrets_(known), mask_(known) {}

  void operator()(Report& report) {
    for (const Case& measured : report.cases) learn_names(measured);
    learn_facts(report.environment);
    std::map<std::string, std::string> new_ids;
    for (Case& measured : report.cases) {
      const NameMasker names{secrets_, measured.named_by_harness, {}};
      std::string id = names.id(measured.id, measured.scenario, measured.params);
      if (id != measured.id) new_ids[measured.id] = id;
      measured.id = std::move(id);
      measured.scenario = names.name(measured.scenario);
      measured.params = names.params(std::move(measured.params));
      mask_(measured.reason, measured.stderr_tail, measured.suspect, measured.steps, measured.notes,
            measured.gpu, measured.profile);
      mask_facts(measured.environment);
      for (auto& [what, why] : measured.unavailable) mask_(why);
    }
    for (Finding& finding : report.findings) {
      for (std::string& id : finding.cases) {
        id = new_ids.contains(id) ? new_ids.at(id) : secrets_.masked(id, Kind::harness_name);
      }
    }
    mask_facts(report.environment);
    for (Shard& shard : report.shards) mask_facts(shard.environment);
    mask_(report.findings, report.notes, report.left_out);
  }

  void operator()(Diff& diff) {
    for (const CaseDiff& compared : diff.cases) {
      learn_id(compared.id, compared.named_by_harness);
      learn_id(compared.base_id, compared.named_by_harness);
      if (!compared.named_by_harness) learn_changes(compared.params);
    }
    learn_changes(diff.environment);
    for (const std::string* name : {&diff.base_name, &diff.head_name}) secrets_.learn_from(*name);

    for (CaseDiff& compared : diff.cases) {
      const NameMasker names{secrets_, compared.named_by_harness, {}};
      for (std::string* id : {&compared.id, &compared.base_id}) *id = names.name(*id);
      mask_changes(compared.params, names);
      mask_(compared.reason, compared.findings, compared.notes, compared.stacks, compared.base_gpu,
            compared.head_gpu);
      for (std::string& frame : compared.library_frames)
        frame = secrets_.masked(frame, Kind::symbol);
      for (CaseDiff& other : compared.metrics) mask_(other.reason, other.findings, other.notes);
    }
    const NameMasker names{secrets_, false, {}};
    mask_changes(diff.environment, names);
    for (std::string* name : {&diff.base_name, &diff.head_name}) *name = names.name(*name);
    for (Shard& shard : diff.shards) mask_facts(shard.environment);
    mask_(diff.notes, diff.command);
  }

  void operator()(Bisection& bisection) {
    learn_changes(bisection.culprits);
    (*this)(bisection.diff);
    mask_changes(bisection.culprits, NameMasker{secrets_, false, {}});
    mask_(bisection.subject, bisection.reason);
    for (BisectStep& step : bisection.steps) mask_(step.subject, step.reason);
  }

  void operator()(History& history) {
    for (const CaseHistory& series : history.cases) learn_id(series.id, series.named_by_harness);
    for (CaseHistory& series : history.cases) {
      series.id = NameMasker{secrets_, series.named_by_harness, {}}.name(series.id);
      if (series.failure) mask_(series.failure->reason);
    }
    mask_(history.files, history.notes);
  }

 private:
  void learn_id(const std::string& id, bool named_by_harness) {
    named_by_harness ? secrets_.learn_harmless(id) : secrets_.learn_from(id);
  }

  void learn_names(const Case& measured) {
    learn_facts(measured.environment);
    if (measured.named_by_harness) return secrets_.learn_harmless(measured.id);
    for (const auto& [key, param] : measured.params) secrets_.learn(key, param.text);
    // In the rest of the id, only the parameters tell where a value ends.
    secrets_.learn_from(measured.scenario);
    if (measured.scenario.empty() || !measured.id.starts_with(measured.scenario)) {
      secrets_.learn_from(measured.id);
    }
  }

  void learn_fact(const std::string& key, const std::string& value) {
    if (!names_software(key)) secrets_.learn(key, value);
  }

  void learn_facts(const Environment& facts) {
    for (const auto& [key, value] : facts) learn_fact(key, value);
  }

  void learn_changes(const std::vector<Change>& changes) {
    for (const Change& change : changes) {
      for (const auto* side : {&change.base, &change.head}) {
        if (*side) learn_fact(change.key, **side);
      }
    }
  }

  void mask_facts(Environment& facts) const {
    const NameMasker names{secrets_, false, {}};
    for (auto& [key, value] : facts) value = names.value(key, value);
  }

  static void mask_changes(std::vector<Change>& changes, const NameMasker& names) {
    for (Change& change : changes) {
      for (auto* side : {&change.base, &change.head}) {
        if (*side) *side = names.value(change.key, **side);
      }
    }
  }

  Secrets& secrets_;
  TextMasker mask_;
};

}  // namespace

bool names_software(std::string_view key) {
  return key.starts_with("package.") || key.starts_with("library.");
}

std::string NameMasker::name(std::string_view text) const {
  return secrets.masked(text, named_by_harness ? Kind::harness_name : Kind::id);
}

std::string NameMasker::value(const std::string& key, const std::string& text) const {
  if (keys.contains(key)) return secrets.mask(key, text);
  if (names_software(key)) return name(text);
  return secrets.masked_value(key, text, named_by_harness ? Kind::harness_name : Kind::id);
}

Params NameMasker::params(Params given) const {
  for (auto& [key, param] : given) {
    const std::string text = value(key, param.text);
    if (text != param.text) param = {text};
  }
  return given;
}

std::string NameMasker::id(const std::string& text, const std::string& scenario,
                           const Params& given) const {
  const std::size_t name_size = text.starts_with(scenario) ? scenario.size() : 0;
  std::string swept = text.substr(name_size);
  for (const auto& [key, param] : given) {
    const std::string shown = value(key, param.text);
    if (shown == param.text) continue;
    // pytest-benchmark's ids hold the value alone, in brackets and between dashes.
    for (const std::string& before :
         {"/" + key + "=", "," + key + "=", std::string("["), std::string("-")}) {
      const std::size_t at = swept.find(before + param.text);
      if (at == std::string::npos) continue;
      swept.replace(at + before.size(), param.text.size(), shown);
      break;
    }
  }
  // A harness may part its name anywhere, even within a secret.
  if (named_by_harness) return name(text.substr(0, name_size) + swept);
  return name(text.substr(0, name_size)) + name(swept);
}

void mask_secrets(Document& document, Secrets& known) {
  std::visit(Masker(known), document);
}

}  // namespace slowdiff
