#pragma once

#include <gelf.h>

#include <string_view>

namespace slowdiff {

// Calls `visit(name, header)` for each section that has a name.
template <typename Visit>
void for_each_section(Elf* elf, const Visit& visit) {
  std::size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (const char* name = elf_strptr(elf, names, header.sh_name)) {
      visit(std::string_view(name), header);
    }
  }
}

}  // namespace slowdiff
