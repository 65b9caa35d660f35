#include "probes/stacks/symbol_table.hpp"

#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <tuple>

#include "probes/environment/elf_sections.hpp"
#include "reports/model/frames.hpp"

namespace slowdiff {
namespace {

// Where each function starts, named or not, from the search table that exceptions use.
std::vector<std::uint64_t> function_starts(Elf* elf) {
  std::vector<std::uint64_t> starts;
  std::size_t file_size = 0;
  const char* file = elf_rawfile(elf, &file_size);
  GElf_Phdr segment;
  for (int i = 0; file != nullptr && gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type != PT_GNU_EH_FRAME || segment.p_offset > file_size) continue;
    const std::string_view table =
        std::string_view(file, file_size).substr(segment.p_offset, segment.p_filesz);
    if (!table.starts_with("\x01\x1b\x03\x3b")) continue;  // the one encoding that linkers write
    for (std::size_t entry = 12; entry + 8 <= table.size(); entry += 8) {
      std::int32_t offset = 0;
      std::memcpy(&offset, &table[entry], sizeof offset);
      starts.push_back(segment.p_vaddr + offset);
    }
  }
  return starts;
}

// glibc picks its memcpy, strlen or exp for the CPU at run time, and exports only the picker. If we
// have the same file `loaded`, we have made the same choice. 0 if it is not known.
std::uint64_t own_choice(void* loaded, const std::string& name) {
  link_map* map = nullptr;
  if (loaded == nullptr || dlinfo(loaded, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return 0;
  const void* chosen = dlsym(loaded, name.c_str());
  return chosen != nullptr ? reinterpret_cast<std::uintptr_t>(chosen) - map->l_addr : 0;
}

// "malloc" before "__libc_malloc", and "memcmp" before its old alias "bcmp".
int rank_of(std::string_view name, const GElf_Sym& symbol) {
  const int underscores = static_cast<int>(std::min(name.find_first_not_of('_'), name.size()));
  const bool is_old = name.starts_with("cfree") || name.starts_with("bcmp") ||
                      name.starts_with("index") || name.starts_with("rindex");
  return 2 * underscores + (is_old ? 1 : 0) + (GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? 10 : 0);
}

}  // namespace

SymbolTable::SymbolTable(Dwfl_Module* module, const std::string& path) {
  GElf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module, &bias);
  const std::vector<std::uint64_t> starts = function_starts(elf);
  const std::unique_ptr<void, int (*)(void*)> loaded(dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD),
                                                     dlclose);
  const int count = dwfl_module_getsymtab(module);
  for (int i = 1; i < count; ++i) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    GElf_Word section = 0;
    const char* text =
        dwfl_module_getsym_info(module, i, &symbol, &address, &section, nullptr, nullptr);
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (text == nullptr || section == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC))
      continue;
    const std::string_view name(text, std::strcspn(text, "@"));  // without its version
    address -= bias;
    if (type == STT_GNU_IFUNC) {
      address = own_choice(loaded.get(), std::string(name));
      symbol.st_size = 0;
    }
    if (symbol.st_size == 0) {
      // Some variants of these are a few instructions that jump into the body that follows them.
      const bool is_stub =
          type == STT_GNU_IFUNC && (name == "memcpy" || name == "memmove" || name == "memset");
      const auto next =
          std::upper_bound(starts.begin(), starts.end(), address + (is_stub ? 255 : 0));
      if (address == 0 || next == starts.end()) continue;
      symbol.st_size = *next - address;
    }
    symbols_.push_back({address, symbol.st_size, name, rank_of(name, symbol)});
  }

  for_each_section(elf, [&](std::string_view name, const GElf_Shdr& header) {
    if (name.starts_with(".plt")) symbols_.push_back({header.sh_addr, header.sh_size, plt_frame});
  });
  std::sort(symbols_.begin(), symbols_.end(), [](const Symbol& a, const Symbol& b) {
    return std::tuple(a.start, a.rank, a.name.size(), a.name) <
           std::tuple(b.start, b.rank, b.name.size(), b.name);
  });
  symbols_.erase(std::ranges::unique(symbols_, {}, &Symbol::start).begin(), symbols_.end());
}

std::string_view SymbolTable::at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
  if (after == symbols_.begin() || address - after[-1].start >= after[-1].size) return {};
  return after[-1].name;
}

}  // namespace slowdiff
