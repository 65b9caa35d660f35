#pragma once

#include <array>
#include <cstddef>

#include "reports/model/diff.hpp"

namespace slowdiff {

// The words that files and tables use, in the enums' order.
inline constexpr std::array status_names{"ok", "skipped", "failed"};
inline constexpr std::array verdict_names{"slower", "faster",  "same",   "inconclusive",
                                          "added",  "removed", "failed", "skipped"};
// Files do not tell `cpu_use` from `waiting`, nor `many_functions` from `hot_function`.
inline constexpr std::array finding_names{
    "syscalls",       "page_faults",  "memory",           "waiting",       "waiting",
    "hot_function",   "hot_function", "environment",      "tail",          "changed_code",
    "unexplained",    "gpu_kernel",   "gpu_transfer",     "gpu_sync",      "gpu_idle",
    "gpu_collective", "cliff",        "scaling",          "crossover",     "cold_start",
    "launch_bound",   "noise",        "incomplete_trace", "onset",         "operator",
    "leak",           "kernel_code",  "gpu_counter",      "changed_build", "layout"};
static_assert(finding_names.size() == static_cast<std::size_t>(FindingKind::foreign));

inline constexpr std::array spent_names{
    "user",       "syscall",    "wait",       "page_fault",  "python",      "python_wall",
    "live_bytes", "kept_bytes", "allocation", "instruction", "python_line", "live_gpu_bytes"};

inline constexpr std::array work_kind_names{"kernel",     "copy", "memset",  "sync",
                                            "allocation", "idle", "operator"};

inline std::string kind_of(const Finding& found) {
  return found.kind == FindingKind::foreign ? found.stored_kind
                                            : finding_names[static_cast<std::size_t>(found.kind)];
}

inline const char* name_of(Status status) {
  return status_names[static_cast<std::size_t>(status)];
}

inline const char* name_of(Verdict verdict) {
  return verdict_names[static_cast<std::size_t>(verdict)];
}

// A suspect case stands apart, unless its verdict is worse news.
inline bool stands_as_suspect(const CaseDiff& compared) {
  return compared.suspect && !compared.lost && compared.verdict != Verdict::slower &&
         compared.verdict != Verdict::failed;
}

// It fails the default gate, though it is not known to be slower.
inline bool is_unmeasured(const CaseDiff& compared) {
  return compared.lost || compared.suspect || compared.unresolved ||
         compared.verdict == Verdict::removed;
}

// The one word for what became of a case.
inline std::string state_of(const CaseDiff& compared) {
  if (compared.lost) return "lost";
  if (stands_as_suspect(compared)) return "suspect";
  if (compared.metric && is_change(compared.verdict)) {
    return compared.verdict == Verdict::slower ? compared.metric->worse()
                                               : compared.metric->better();
  }
  return compared.unresolved ? "unresolved" : name_of(compared.verdict);
}

}  // namespace slowdiff
