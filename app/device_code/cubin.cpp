#include "app/device_code/cubin.hpp"

#include <array>
#include <cstring>
#include <functional>
#include <map>

#include "app/device_code/binary_file.hpp"
#include "support/error.hpp"

namespace slowdiff {
namespace {

constexpr unsigned entry_flag = 0x10;  // in st_other, of a kernel

// An attribute is a format, a kind and 16 bits, which are the size of what follows in one format.
void read_block_bounds(std::string_view attributes, KernelCode& kernel) {
  constexpr std::uint8_t sized_format = 4, most_threads = 0x05, required_threads = 0x10;
  struct {
    std::uint8_t format, kind;
    std::uint16_t size;
  } header{};
  std::array<std::uint32_t, 3> block{};
  while (attributes.size() >= sizeof header) {
    std::memcpy(&header, attributes.data(), sizeof header);
    attributes.remove_prefix(sizeof header);
    if (header.format != sized_format) continue;
    if (header.size > attributes.size()) return;
    if (header.size == sizeof block) {
      std::memcpy(block.data(), attributes.data(), sizeof block);
      if (header.kind == most_threads) kernel.most_threads = block[0] * block[1] * block[2];
      if (header.kind == required_threads) kernel.required_threads = block[0] * block[1] * block[2];
    }
    attributes.remove_prefix(header.size);
  }
}

class CubinReader {
 public:
  explicit CubinReader(Elf* elf) : elf_(elf) {
    elf_getshdrstrndx(elf_, &section_names_);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
      GElf_Shdr header;
      if (gelf_getshdr(section, &header) == nullptr) continue;
      sections_[text_at(section_names_, header.sh_name)] = section;
      if (header.sh_type == SHT_SYMTAB && symbols_.empty()) read_symbols(section, header.sh_link);
    }
  }

  bool has_symbols() const { return !symbols_.empty(); }

  std::vector<KernelCode> kernels() const {
    std::vector<KernelCode> kernels;
    for (std::size_t index = 0; index < symbols_.size(); ++index) {
      if (!has_code(index) || (symbols_[index].second.st_other & entry_flag) == 0) continue;
      KernelCode& kernel = kernels.emplace_back(KernelCode{.symbol = symbols_[index].first});
      read_block_bounds(bytes_of(".nv.info." + kernel.symbol), kernel);
      add_function(index, kernel);
    }
    return kernels;
  }

 private:
  std::string text_at(std::size_t table, std::size_t offset) const {
    const char* text = elf_strptr(elf_, table, offset);
    return text != nullptr ? text : "";
  }

  void read_symbols(Elf_Scn* section, std::size_t names) {
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index)
      symbols_.emplace_back(text_at(names, symbol.st_name), symbol);
  }

  std::string_view bytes_of(const std::string& name) const {
    const auto section = sections_.find(name);
    const Elf_Data* data =
        section == sections_.end() ? nullptr : elf_rawdata(section->second, nullptr);
    if (data == nullptr || data->d_buf == nullptr) return {};
    return {static_cast<const char*>(data->d_buf), data->d_size};
  }

  bool has_code(std::size_t index) const {
    return index < symbols_.size() && GELF_ST_TYPE(symbols_[index].second.st_info) == STT_FUNC &&
           sections_.contains(".text." + symbols_[index].first);
  }

  // Those with sections of their own, as under -rdc. Others lie inside their caller's.
  std::vector<std::size_t> callees_of(const std::string& function) const {
    std::vector<std::size_t> callees;
    for (const auto& [start, size] :
         {std::pair{".rel.text.", sizeof(Elf64_Rel)}, {".rela.text.", sizeof(Elf64_Rela)}}) {
      const std::string_view relocations = bytes_of(start + function);
      for (std::size_t at = 0; at + size <= relocations.size(); at += size) {
        Elf64_Rel relocation;
        std::memcpy(&relocation, &relocations[at], sizeof relocation);
        if (has_code(ELF64_R_SYM(relocation.r_info)))
          callees.push_back(ELF64_R_SYM(relocation.r_info));
      }
    }
    return callees;
  }

  void add_function(std::size_t first, KernelCode& kernel) const {
    for (std::vector<std::size_t> left{first}; !left.empty();) {
      const std::size_t index = left.back();
      left.pop_back();
      const std::string& name = symbols_[index].first;
      if (!kernel.functions.emplace(name, index).second) continue;
      const std::string_view code = bytes_of(".text." + name);
      kernel.code_bytes += code.size();
      // The second bank holds the numbers that do not fit into an instruction.
      for (const std::string_view bytes : {code, bytes_of(".nv.constant2." + name)})
        kernel.digest = kernel.digest * 31 + std::hash<std::string_view>()(bytes);
      const std::vector<std::size_t> callees = callees_of(name);
      left.insert(left.end(), callees.begin(), callees.end());
    }
  }

  Elf* elf_;
  std::size_t section_names_ = 0;
  std::map<std::string, Elf_Scn*> sections_;
  std::vector<std::pair<std::string, GElf_Sym>> symbols_;
};

}  // namespace

std::vector<KernelCode> kernels_in_cubin(const std::string& path) {
  const BinaryFile file(path);
  const CubinReader reader(file.elf());
  if (!reader.has_symbols())
    throw InputError("a cubin is damaged or cut short; build or copy it again");
  return reader.kernels();
}

}  // namespace slowdiff
