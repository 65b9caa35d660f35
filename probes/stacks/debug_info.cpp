#include "probes/stacks/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "probes/environment/elf_sections.hpp"
#include "probes/stacks/function_names.hpp"
#include "probes/stacks/source_paths.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {
namespace {

// A stretch of code that was inlined from another function.
struct InlinedRange {
  std::uint64_t start = 0, end = 0;
  Dwarf_Die scope;
};

void collect_inlined(Dwarf_Die* parent, std::vector<InlinedRange>& ranges) {
  Dwarf_Die child;
  for (int done = dwarf_child(parent, &child); done == 0; done = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (std::ptrdiff_t next = 0; tag == DW_TAG_inlined_subroutine &&
                                  (next = dwarf_ranges(&child, next, &base, &start, &end)) > 0;) {
      ranges.push_back({start, end, child});
    }
    collect_inlined(&child, ranges);
  }
}

const char* text_of(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number);
  return number;
}

// Empty for the helpers of system headers, which are nothing that the user could fix.
std::string inlined_name(Dwarf_Die* scope) {
  const char* file = dwarf_decl_file(scope);
  const char* name = text_of(scope, DW_AT_linkage_name);
  if (name == nullptr) name = dwarf_diename(scope);
  if (name == nullptr || file == nullptr) return "";
  return is_system_source(file) || std::string_view(name) == "operator()" ? ""
                                                                          : function_name(name);
}

}  // namespace

struct DebugInfo::State {
  Dwarf* debug = nullptr;
  std::int64_t built_at = 0;
  std::string checkout;
  std::unordered_map<Dwarf_Off, std::vector<InlinedRange>> inlined;  // by unit, outer ones first
  std::map<const char*, PlacedFrame> files;

  std::map<std::uint64_t, std::pair<std::uint64_t, Dwarf_Die>> units;  // by the end of each range

  ~State() { dwarf_end(debug); }

  // Clang writes no index of addresses.
  void index_units() {
    Dwarf_Die unit;
    for (Dwarf_CU* next = nullptr;
         dwarf_get_units(debug, next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
      Dwarf_Addr base = 0, start = 0, end = 0;
      for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;) {
        // A linker moves the code that it drops to address 0.
        if (start > 1 && end > start) units.try_emplace(end, start, unit);
      }
    }
    units.try_emplace(0);  // so that it is indexed once
  }

  const CompiledUnit* compiled(Dwarf_Die* unit) {
    static std::mutex mutex;
    static std::set<CompiledUnit> all;
    const char *name = dwarf_diename(unit), *producer = text_of(unit, DW_AT_producer);
    if (name == nullptr || producer == nullptr) return nullptr;
    const std::lock_guard lock(mutex);
    return &*all.insert({file_named(name, unit).place.file, producer}).first;
  }

  // A compiler cache gives objects that were made in another checkout, of the same source.
  std::string in_own_checkout(const std::string& path) const {
    const std::string other = temporary_checkout_of(path);
    return checkout.empty() || other.empty() ? path : checkout + path.substr(other.size());
  }

  const PlacedFrame& file_named(const char* name, Dwarf_Die* unit) {
    const auto [entry, is_new] = files.try_emplace(name);
    PlacedFrame& file = entry->second;
    if (!is_new) return file;
    const char* given_folder = text_of(unit, DW_AT_comp_dir);
    const std::string folder = in_own_checkout(given_folder != nullptr ? given_folder : "");
    const std::string path =
        in_own_checkout((std::filesystem::path(folder) / name).lexically_normal());
    file = {{.file = path_from_root(path, folder)}, path, !is_system_source(path)};
    struct stat facts{};
    if (stat(path.c_str(), &facts) == 0 && facts.st_mtime > built_at) file.path.clear();
    return file;
  }

  // A line of the user's is kept over one of a system header that was inlined there.
  void place(PlacedFrame& frame, const char* name, int line, Dwarf_Die* unit) {
    if (name == nullptr || line <= 0) return;
    PlacedFrame placed = file_named(name, unit);
    if (frame.place.line > 0 && !placed.is_users) return;
    placed.place.function = frame.place.function;
    placed.place.line = line;
    frame = std::move(placed);
  }

  void describe(Dwarf_Die* unit, std::uint64_t address, std::vector<PlacedFrame>& frames) {
    const auto [ranges, is_new] = inlined.try_emplace(dwarf_dieoffset(unit));
    if (is_new) collect_inlined(unit, ranges->second);
    Dwarf_Files* names = nullptr;
    std::size_t count = 0;
    dwarf_getsrcfiles(unit, &names, &count);
    for (InlinedRange& range : ranges->second) {
      if (address < range.start || address >= range.end) continue;
      place(frames.back(),
            dwarf_filesrc(names, number_of(&range.scope, DW_AT_call_file), nullptr, nullptr),
            static_cast<int>(number_of(&range.scope, DW_AT_call_line)), unit);
      std::string name = inlined_name(&range.scope);
      if (!name.empty()) frames.push_back({.place = {std::move(name)}, .is_users = true});
    }
    Dwarf_Line* row = dwarf_getsrc_die(unit, address);
    int line = 0;
    if (dwarf_lineno(row, &line) == 0) {
      place(frames.back(), dwarf_linesrc(row, nullptr, nullptr), line, unit);
    }
  }
};

DebugInfo::DebugInfo(Elf* elf, const std::string& path, std::int64_t built_at)
    : state_(std::make_unique<State>()) {
  state_->built_at = built_at;
  state_->checkout = temporary_checkout_of(path);
  for_each_section(elf, [&](std::string_view name, const GElf_Shdr& /*header*/) {
    if (name == ".debug_info" && state_->debug == nullptr) {
      state_->debug = dwarf_begin_elf(elf, DWARF_C_READ, nullptr);
    }
  });
}

DebugInfo::~DebugInfo() = default;

void DebugInfo::describe(std::uint64_t address, std::vector<PlacedFrame>& frames) {
  if (state_->debug == nullptr) return;
  if (state_->units.empty()) state_->index_units();
  const auto range = state_->units.upper_bound(address);
  if (range == state_->units.end() || range->second.first > address) return;
  Dwarf_Die* unit = &range->second.second;
  state_->describe(unit, address, frames);
  frames.front().unit = state_->compiled(unit);
}

}  // namespace slowdiff
