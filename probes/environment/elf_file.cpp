#include "probes/environment/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "probes/environment/elf_sections.hpp"

namespace slowdiff {
namespace {

constexpr std::uint64_t block_bytes = 1 << 16;
constexpr std::uint64_t most_blocks_summed = 128;

}  // namespace

ElfFile::ElfFile(const std::string& path)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(file_.get(), ELF_C_READ, nullptr), elf_end);
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf_.get(), i, &segment); ++i) segments_.push_back(segment);
}

std::string_view ElfFile::read(std::uint64_t offset, std::uint64_t length) const {
  const Elf_Data* data = elf_getdata_rawchunk(elf_.get(), static_cast<std::int64_t>(offset),
                                              std::min(length, block_bytes), ELF_T_BYTE);
  return data ? std::string_view(static_cast<const char*>(data->d_buf), data->d_size) : "";
}

std::string ElfFile::loader() const {
  const auto segment = std::ranges::find(segments_, GElf_Word{PT_INTERP}, &GElf_Phdr::p_type);
  if (segment == segments_.end()) return "";
  const std::string_view path = read(segment->p_offset, segment->p_filesz);
  return std::string(path.substr(0, path.find('\0')));
}

bool ElfFile::has_line_tables() const {
  bool has_them = false;
  for_each_section(elf_.get(), [&](std::string_view name, const GElf_Shdr& /*header*/) {
    has_them |= name == ".debug_line";
  });
  return has_them;
}

std::string ElfFile::build_id() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_.get(), &id);
  std::string hex;
  for (ssize_t i = 0; i < size; ++i)
    hex += fmt::format("{:02x}", static_cast<const unsigned char*>(id)[i]);
  return hex;
}

std::string ElfFile::checksum() const {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const GElf_Phdr& segment : segments_) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const std::uint64_t stride = std::max(block_bytes, segment.p_filesz / most_blocks_summed);
    for (std::uint64_t at = 0; at < segment.p_filesz; at += stride) {
      const std::string_view block = read(segment.p_offset + at, segment.p_filesz - at);
      if (block.empty()) break;
      for (const char byte : block)
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace slowdiff
