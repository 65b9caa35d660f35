#include "app/device_code/binary_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "probes/environment/elf_sections.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

struct FatBinaryHeader {
  std::uint32_t signature = 0;
  std::uint16_t version = 0, header_bytes = 0;
  std::uint64_t content_bytes = 0;
};

[[noreturn]] void refuse_damaged(std::size_t offset) {
  throw InputError(
      fmt::format("it is damaged or cut short at byte {}; build or copy it again", offset));
}

}  // namespace

BinaryFile::BinaryFile(const std::string& path)
    : path_(path), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (fstat(file_.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  size_ = status.st_size;
  elf_version(EV_CURRENT);
  elf_ = {elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr), elf_end};
}

bool BinaryFile::is_cubin() const {
  GElf_Ehdr header;
  return gelf_getehdr(elf(), &header) != nullptr && header.e_machine == EM_CUDA;
}

std::string BinaryFile::bytes_at(std::size_t offset, std::size_t size) const {
  if (offset > size_ || size > size_ - offset) return "";
  std::string bytes(size, '\0');
  for (std::size_t done = 0; done < size;) {
    const ssize_t count =
        pread(file_.get(), &bytes[done], size - done, static_cast<off_t>(offset + done));
    if (count <= 0) return "";
    done += count;
  }
  return bytes;
}

// A linker puts them one after another, with zeros between.
void BinaryFile::add_fat_binaries(std::size_t offset, std::size_t size,
                                  std::vector<CubinPlace>& found) const {
  if (offset > size_ || size > size_ - offset) refuse_damaged(size_);
  for (const std::size_t end = offset + size; offset + sizeof(FatBinaryHeader) <= end;) {
    const std::string start = bytes_at(offset, sizeof(FatBinaryHeader));
    if (start.starts_with('\0')) {
      offset += std::min(start.find_first_not_of('\0'), start.size());
      continue;
    }
    if (!start.starts_with(fat_binary_signature)) refuse_damaged(offset);
    FatBinaryHeader header;
    std::memcpy(&header, start.data(), sizeof header);
    const std::size_t bytes = header.header_bytes + header.content_bytes;
    if (header.content_bytes > size || bytes < sizeof header || bytes > end - offset)
      refuse_damaged(offset);
    if (header.content_bytes > 0) found.push_back({path_, offset, bytes});
    offset += bytes;
  }
}

// Code that was compiled with -rdc is there twice once it is linked, and the linked one runs.
void BinaryFile::add_fat_binaries(Elf* object, std::vector<CubinPlace>& found) const {
  std::vector<GElf_Shdr> linked, relocatable;
  for_each_section(object, [&](std::string_view name, const GElf_Shdr& header) {
    if (header.sh_type == SHT_NOBITS) return;
    if (name == ".nv_fatbin") linked.push_back(header);
    if (name == "__nv_relfatbin") relocatable.push_back(header);
  });
  for (const GElf_Shdr& section : linked.empty() ? relocatable : linked)
    add_fat_binaries(elf_getbase(object) + section.sh_offset, section.sh_size, found);
}

std::vector<CubinPlace> BinaryFile::fat_binaries() const {
  std::vector<CubinPlace> found;
  GElf_Ehdr header;
  if (bytes_at(0, fat_binary_signature.size()) == fat_binary_signature) {
    add_fat_binaries(0, size_, found);
  } else if (elf_kind(elf()) == ELF_K_AR) {
    for (Elf_Cmd next = ELF_C_READ_MMAP; next != ELF_C_NULL;) {
      const std::shared_ptr<Elf> member(elf_begin(file_.get(), next, elf()), elf_end);
      if (!member) break;
      add_fat_binaries(member.get(), found);
      next = elf_next(member.get());
    }
  } else if (gelf_getehdr(elf(), &header) == nullptr || header.e_shoff > size_ ||
             header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize > size_) {
    refuse_damaged(size_);
  } else {
    add_fat_binaries(elf(), found);
  }
  return found;
}

bool BinaryFile::has_string(std::string_view part,
                            const std::function<bool(std::string_view)>& accepts) const {
  const char* whole = elf_rawfile(elf(), nullptr);
  bool has_it = false;
  for_each_section(elf(), [&](std::string_view name, const GElf_Shdr& header) {
    if (whole == nullptr || !contains(name, "rodata") || header.sh_offset > size_) return;
    const std::string_view data =
        std::string_view(whole, size_).substr(header.sh_offset, header.sh_size);
    for (std::size_t from = 0; !has_it && from < data.size();) {
      const void* hit = memmem(data.data() + from, data.size() - from, part.data(), part.size());
      if (hit == nullptr) return;
      const std::size_t at = static_cast<const char*>(hit) - data.data();
      const std::size_t start = data.rfind('\0', at) + 1;
      const std::size_t end = std::min(data.find('\0', at), data.size());
      has_it = accepts(data.substr(start, end - start));
      from = end + 1;
    }
  });
  return has_it;
}

}  // namespace slowdiff
