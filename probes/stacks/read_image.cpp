#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>

#include "probes/environment/elf_sections.hpp"
#include "probes/stacks/program_image.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {
namespace {

constexpr std::uint64_t most_image_bytes = 64 << 20;

void add_symbols(Elf* elf, ProgramImage& image) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; data != nullptr && gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      const int type = GELF_ST_TYPE(symbol.st_info);
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name != nullptr && symbol.st_shndx != SHN_UNDEF &&
          (type == STT_FUNC || type == STT_OBJECT)) {
        image.symbols.push_back({name, symbol.st_value, symbol.st_size, type == STT_FUNC});
      }
    }
  }
}

// The name of the import that each slot of the linker's table is filled with.
std::map<std::uint64_t, std::string> imports_in(Elf* elf) {
  std::map<std::uint64_t, std::string> imports;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header, names;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_RELA) continue;
    Elf_Scn* table = elf_getscn(elf, header.sh_link);
    if (gelf_getshdr(table, &names) == nullptr) continue;
    Elf_Data *data = elf_getdata(section, nullptr), *symbols = elf_getdata(table, nullptr);
    GElf_Rela entry;
    for (int i = 0; data != nullptr && gelf_getrela(data, i, &entry) != nullptr; ++i) {
      const auto type = GELF_R_TYPE(entry.r_info);
      GElf_Sym symbol;
      if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
          gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(entry.r_info)), &symbol) == nullptr) {
        continue;
      }
      if (const char* name = elf_strptr(elf, names.sh_link, symbol.st_name))
        imports[entry.r_offset] = name;
    }
  }
  return imports;
}

// Those slots, and the stubs that jump through them, have no symbols of their own.
void add_imports(Elf* elf, ProgramImage& image) {
  const std::map<std::uint64_t, std::string> imports = imports_in(elf);
  for (const auto& [slot, name] : imports) image.symbols.push_back({name + "@got", slot});
  for (const ProgramImage::Section& section : image.sections) {
    const std::string& code = section.bytes;
    for (std::size_t at = 0; section.name.starts_with(".plt") && at + 6 <= code.size(); ++at) {
      if (code.compare(at, 2, "\xff\x25") != 0) continue;
      std::int32_t distance = 0;
      std::memcpy(&distance, &code[at + 2], sizeof distance);
      const auto import = imports.find(section.start + at + 6 + distance);
      if (import != imports.end())
        image.symbols.push_back({import->second + "@plt", section.start + at / 8 * 8});
    }
  }
}

}  // namespace

std::optional<ProgramImage> read_image(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr),
                                                elf_end);
  GElf_Ehdr kind;
  if (!elf || gelf_getehdr(elf.get(), &kind) == nullptr || kind.e_machine != EM_X86_64)
    return std::nullopt;
  std::size_t size = 0;
  const char* start = elf_rawfile(elf.get(), &size);
  if (start == nullptr) return std::nullopt;
  ProgramImage image;
  std::uint64_t loaded = 0;
  for_each_section(elf.get(), [&](std::string_view name, const GElf_Shdr& header) {
    const bool has_bytes = header.sh_type != SHT_NOBITS && header.sh_offset <= size;
    // Thread-local zeros take no addresses of their own.
    if ((header.sh_flags & SHF_ALLOC) == 0 || (!has_bytes && (header.sh_flags & SHF_TLS) != 0))
      return;
    const std::string_view bytes =
        has_bytes ? std::string_view(start, size).substr(header.sh_offset, header.sh_size) : "";
    if ((loaded += bytes.size()) > most_image_bytes) return;
    image.sections.push_back({std::string(name), header.sh_addr, header.sh_size, std::string(bytes),
                              name.starts_with(".rodata")});
  });
  if (loaded <= most_image_bytes) add_symbols(elf.get(), image);
  if (image.symbols.empty()) return std::nullopt;
  add_imports(elf.get(), image);
  std::ranges::sort(image.symbols, {}, [](const ProgramImage::Symbol& symbol) {
    return std::tie(symbol.start, symbol.size, symbol.name);
  });
  return image;
}

}  // namespace slowdiff
