#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "reports/findings/causes/causes.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using Words = std::initializer_list<const char*>;

bool starts_with_any(const std::string& text, Words prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](const char* prefix) { return text.starts_with(prefix); });
}

bool holds_any(std::string text, Words parts) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(letter & 0xff));
  return std::ranges::any_of(parts, [&](const char* part) { return contains(text, part); });
}

bool steers_blas(const std::string& key) {
  return starts_with_any(key, {"blas.", "env.OPENBLAS_", "env.GOTO_", "env.MKL_", "env.BLIS_"});
}

bool steers_threads(const std::string& key) {
  return key == "cpu.affinity" || key == "cpu.quota" || key == "cpu.count" ||
         key.ends_with("_THREADS") || key.ends_with("threads") ||
         starts_with_any(key, {"env.OMP_", "env.GOMP_", "env.KMP_"});
}

bool steers_allocator(const std::string& key) {
  return starts_with_any(key, {"env.MALLOC_", "env.GLIBC_TUNABLES", "env.PYTHONMALLOC"}) ||
         holds_any(key, {"huge_pages", "jemalloc", "tcmalloc", "mimalloc"});
}

bool is_extension_of(const std::string& package, const std::string& name, const Profile& profile) {
  return std::ranges::any_of(profile.extensions, [&](const auto& extension) {
    const std::string& file = extension.first;
    return file_name(file).starts_with(name + ".") &&
           package_key(file.substr(0, file.find('/'))) == package;
  });
}

// Whether a change of environment can alter the code that runs in `library`; "" is the program.
// `entry` is the runtime function whose time grew most.
bool bears_on(const Change& change, const std::string& library, const std::string& entry,
              const Profile& profile) {
  const std::string& key = change.key;
  if (key == library) return (change.base && change.head) || key.starts_with("package.");
  const std::string name = library_name(library);
  if (holds_any(name, {"blas", "lapack", "mkl", "blis"})) {
    if (steers_blas(key) || key == "env.OMP_NUM_THREADS") return true;
  }
  if (starts_with_any(name, {"libgomp", "libomp", "libiomp"})) return steers_threads(key);
  if (name == "libc") {
    if (starts_with_any(key, {"env.LANG", "env.LC_"})) {
      return holds_any(entry, {"coll", "xfrm", "mbr", "mbs", "wc", "isw", "tow", "conv", "regex"});
    }
    if (key == "env.TZ") return holds_any(entry, {"time", "tzset"});
    return key == "env.GLIBC_TUNABLES" ||
           (steers_allocator(key) && holds_any(entry, {"alloc", "free"}));
  }
  if (name.starts_with("libpython") || (name.empty() && profile.python_sample_seconds)) {
    return starts_with_any(key, {"python.", "env.PYTHONMALLOC", "env.PYTHONDEVMODE",
                                 "env.PYTHONTRACEMALLOC", "env.PYTHONOPTIMIZE"});
  }
  if (name.empty()) return false;
  if (key.starts_with("package.")) {
    const std::string package = library_name(key);
    if (library.starts_with("package.")) return false;
    return holds_any(name, {package.c_str()}) || is_extension_of(key, name, profile);
  }
  const std::string values = change.base.value_or("") + change.head.value_or("");
  return key == "env.LD_PRELOAD" && contains(values, name);
}

template <typename Test>
std::vector<Change> chosen(const std::vector<Change>& environment, const Test& test) {
  std::vector<Change> changes;
  std::ranges::copy_if(environment, std::back_inserter(changes), test);
  // A variable is what somebody set, and the rest follows from it.
  std::ranges::stable_partition(changes, [](auto& one) { return one.key.starts_with("env."); });
  return changes;
}

// A library that only one side loads is to blame if it took the place of one that did the work.
std::vector<Change> swapped(const std::vector<Change>& environment, const StackChanges& stacks,
                            const std::string& library) {
  std::vector<Change> pair;
  for (const Change& change : environment) {
    const auto time = stacks.libraries().find(change.key);
    if (time == stacks.libraries().end() || (change.base && change.head)) continue;
    const double fast_side = std::min(stacks.all().base, stacks.all().head);
    if (change.key == library) {
      pair.insert(pair.begin(), change);
    } else if (-stacks.growth(time->second) > telling_share * fast_side) {
      pair.push_back(change);
    }
  }
  return pair.size() > 1 && pair[0].key == library ? pair : std::vector<Change>{};
}

std::string hottest_in(const StackChanges& stacks, const std::string& library) {
  for (const std::string& name : stacks.ranked(stacks.own_times())) {
    if (stacks.library_of(name) == library) return name.starts_with('[') ? "" : name;
  }
  return "";
}

std::string hottest_runtime_call(const StackChanges& stacks) {
  SampledByName times;
  for (const auto& [name, function] : stacks.functions()) {
    for (const auto& [callee, time] : function.runtime_calls) {
      times[callee].base += time.base;
      times[callee].head += time.head;
    }
  }
  const std::vector<std::string> names = stacks.ranked(times);
  return names.empty() ? "" : names[0];
}

// The largest share among the findings of some kinds, in seconds.
double largest_part(const TimeChange& change, const std::vector<Finding>& findings,
                    const std::vector<FindingKind>& kinds) {
  double share = 0;
  for (const Finding& found : findings) {
    if (std::ranges::count(kinds, found.kind) > 0) share = std::max(share, found.share.value_or(0));
  }
  return share * change.seconds;
}

std::optional<Finding> library_cause(const ProbedChange& change, const StackChanges& stacks,
                                     const std::vector<Change>& environment,
                                     const std::vector<Finding>& others) {
  const double whole = stacks.growth(stacks.all());
  const double in_functions =
      largest_part(change, others, {FindingKind::hot_function, FindingKind::many_functions});
  if (whole <= 0 || (!change.decided && in_functions == 0)) return std::nullopt;
  const std::string entry = hottest_runtime_call(stacks);
  const Profile& profile = profile_of(change.head);
  for (const std::string& library : stacks.ranked(stacks.libraries())) {
    const SampledTime& time = stacks.libraries().at(library);
    const double share = std::min(1.0, stacks.growth(time) / whole);
    if (share * change.user < telling_share * change.seconds) break;
    std::vector<Change> changes = chosen(
        environment, [&](const Change& one) { return bears_on(one, library, entry, profile); });
    if (changes.empty()) changes = swapped(environment, stacks, library);
    if (changes.empty()) continue;

    const std::string name = library.empty() ? "the interpreter" : library_name(library);
    Finding found = Finding{}.with("library", name);
    std::string reason =
        fmt::format("time in {}: {} per call", name, seconds_text(time.base, time.head));
    if (const std::string function = hottest_in(stacks, library); !function.empty()) {
      found.source = change.nearest.of_function(function);
      const std::string most = "most in " + placed_name(function, found.source);
      const std::size_t size = change_in_words(changes[0]).size() + reason.size() + most.size();
      reason = size + 4 > longest_cause ? "time in " + name + ", " + most : reason + ", " + most;
      found.with("function", function);
    }
    // What the library spends in the runtime counts as its functions' time, and so as its own.
    const double part = std::max(share * change.user, share > majority ? in_functions : 0);
    return blame(change, changes, reason, part, found);
  }
  return std::nullopt;
}

// Changes that account for a cause found already, as an allocator's setting does for page faults.
std::optional<Finding> indirect_cause(const TimeChange& change,
                                      const std::vector<Change>& environment,
                                      const std::vector<Finding>& others) {
  struct Hyperlink {
    bool (*steers)(const std::string& key);
    std::vector<FindingKind> follows;
    const char* reason;
  };
  static const Hyperlink links[] = {
      {steers_threads, {FindingKind::cpu_use}, "the use of the CPUs changed with it"},
      {steers_allocator, {FindingKind::page_faults}, "page faults changed with it"},
      {[](const std::string& key) { return starts_with_any(key, {"gpu.", "library.libcu"}); },
       {FindingKind::gpu_kernel},
       "the time of GPU kernels changed with it"},
      {[](const std::string& key) { return key == "env.CUDA_LAUNCH_BLOCKING"; },
       {FindingKind::gpu_sync, FindingKind::gpu_idle},
       "waits between host and GPU changed with it"}};
  for (const Hyperlink& link : links) {
    const double part = largest_part(change, others, link.follows);
    std::vector<Change> changes =
        chosen(environment, [&](const Change& one) { return link.steers(one.key); });
    // Another card brings other drivers with it.
    std::ranges::stable_partition(changes, [](const Change& one) { return one.key == "gpu.name"; });
    if (part >= telling_share * change.seconds && !changes.empty()) {
      return blame(change, changes, link.reason, part);
    }
  }
  return std::nullopt;
}

// Another processor slows all code alike, which leaves each function's share as it was.
std::optional<Finding> processor_cause(const TimeChange& change, const StackChanges& stacks,
                                       const std::vector<Change>& environment) {
  const std::vector<Change> changes =
      chosen(environment, [](const Change& one) { return one.key == "cpu.model"; });
  if (changes.empty() || change.user < majority * change.seconds) return std::nullopt;
  for (const auto& [name, time] : stacks.own_times()) {
    if (stacks.certainty_of_share(time) >= certain_errors) return std::nullopt;
  }
  return blame(change, changes, "the time of every function changed alike", change.user);
}

// With no stacks to look at, one thing is still known: that other BLAS code ran.
std::optional<Finding> blas_kernel_cause(const TimeChange& change,
                                         const std::vector<Change>& environment) {
  const bool other_code = std::ranges::any_of(environment, [](const Change& one) {
    return one.key.starts_with("blas.") && holds_any(one.key, {"kernel", "core"}) && one.base &&
           one.head;
  });
  if (!other_code || change.user < majority * change.seconds) return std::nullopt;
  return blame(change, chosen(environment, [](const Change& one) { return steers_blas(one.key); }),
               "other BLAS code ran, and time in user code changed (no stacks confirm the link)",
               change.user);
}

}  // namespace

Finding blame(const TimeChange& change, const std::vector<Change>& changes,
              const std::string& reason, double part, Finding found) {
  found.kind = FindingKind::environment;
  std::string text;
  Value keys = Value::array();
  for (const Change& one : changes) {
    if (keys.items().size() < 2) text += (text.empty() ? "" : ", ") + change_in_words(one);
    keys.push(one.key);
  }
  found.environment_key = changes[0].key;
  found.with("key", changes[0].key).with("keys", std::move(keys));
  if (changes[0].base) found.with("base", *changes[0].base);
  if (changes[0].head) found.with("head", *changes[0].head);
  found.message = text + "; " + reason;
  return change.charge(found, part);
}

std::string change_in_words(const Change& change) {
  const bool is_variable = change.key.starts_with("env.");
  const std::string name = is_variable ? library_name(change.key) : change.key;
  const char* absent = is_variable ? "unset" : "none";
  std::string base = change.base.value_or(absent);
  std::string head = change.head.value_or(absent);
  // A library's value starts with its file, which need not be said twice.
  const std::size_t comma = base.find(", ");
  if (comma != std::string::npos && head.starts_with(base.substr(0, comma + 2))) {
    base.erase(0, comma + 2);
    head.erase(0, comma + 2);
  }
  if (base.size() + head.size() > 100) return name + " changed";
  return fmt::format("{}: {} -> {}", name, base, head);
}

std::optional<Finding> environment_cause(const ProbedChange& change,
                                         const std::vector<Change>& environment,
                                         const std::vector<Finding>& others) {
  if (environment.empty()) return std::nullopt;
  const auto is_package = [](const Change& one) { return one.key.starts_with("package."); };
  std::optional<Finding> found = library_cause(change, change.native, environment, others);
  if (!found) found = library_cause(change, change.python, chosen(environment, is_package), others);
  if (!found) found = indirect_cause(change, environment, others);
  if (found || !change.decided) return found;
  return change.native ? processor_cause(change, change.native, environment)
                       : blas_kernel_cause(change, environment);
}

}  // namespace slowdiff
