#pragma once

#include <array>
#include <string>

// All in this header, since the tracer that programs load links nothing else of the reports.
namespace slowdiff {

// The words are Kineto's, so that all traces can be compared. Each list follows CUPTI's
// enumeration.
inline constexpr std::array copy_kinds{"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA",
                                       "AtoD",    "DtoA", "DtoD", "HtoH", "PtoP"};
inline constexpr std::array memory_kinds{"Unknown", "Pageable", "Pinned",        "Device",
                                         "Array",   "Managed",  "Device Static", "Managed Static"};

template <std::size_t size>
std::string word_at(const std::array<const char*, size>& words, std::size_t index) {
  return words[index < size ? index : 0];
}

inline std::string copy_name(std::size_t kind, std::size_t from, std::size_t to) {
  return "Memcpy " + word_at(copy_kinds, kind) + " (" + word_at(memory_kinds, from) + " -> " +
         word_at(memory_kinds, to) + ")";
}

inline std::string memset_name(std::size_t memory) {
  return "Memset (" + word_at(memory_kinds, memory) + ")";
}

}  // namespace slowdiff
