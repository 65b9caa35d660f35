#include "probes/environment/elf_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace slowdiff {
namespace {

constexpr std::uint64_t block_bytes = 1 << 16;
constexpr std::uint64_t most_blocks_summed = 128;

template <class Record>
Record record_at(const std::string& bytes, std::size_t offset) {
  Record record{};
  if (offset + sizeof record <= bytes.size()) std::memcpy(&record, &bytes[offset], sizeof record);
  return record;
}

std::string find_build_id(const std::string& notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t at) { return (at + alignment - 1) / alignment * alignment; };
  for (std::size_t at = 0; at + sizeof(Elf64_Nhdr) <= notes.size();) {
    const auto note = record_at<Elf64_Nhdr>(notes, at);
    const std::size_t name = at + sizeof note;
    const std::size_t content = aligned(name + note.n_namesz);
    if (content + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.compare(name, 3, ELF_NOTE_GNU) == 0) {
      return notes.substr(content, note.n_descsz);
    }
    at = aligned(content + note.n_descsz);
  }
  return "";
}

}  // namespace

ElfFile::ElfFile(const std::string& path)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  const auto header = record_at<Elf64_Ehdr>(read(0, sizeof(Elf64_Ehdr)), 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    return;
  }
  const std::string table = read(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (std::size_t at = 0; at < table.size(); at += sizeof(Elf64_Phdr)) {
    segments_.push_back(record_at<Elf64_Phdr>(table, at));
  }
}

std::string ElfFile::read(std::uint64_t offset, std::uint64_t length) const {
  std::string bytes(std::min(length, block_bytes), '\0');
  const ssize_t count = pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  bytes.resize(count > 0 ? static_cast<std::size_t>(count) : 0);
  return bytes;
}

std::string ElfFile::loader() const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_INTERP) continue;
    const std::string path = read(segment.p_offset, segment.p_filesz);
    return path.substr(0, path.find('\0'));
  }
  return "";
}

std::string ElfFile::build_id() const {
  std::string hex;
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_NOTE || !hex.empty()) continue;
    const std::string notes = read(segment.p_offset, segment.p_filesz);
    for (const char byte : find_build_id(notes, segment.p_align == 8 ? 8 : 4)) {
      hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return hex;
}

std::string ElfFile::checksum() const {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const std::uint64_t stride = std::max(block_bytes, segment.p_filesz / most_blocks_summed);
    for (std::uint64_t at = 0; at < segment.p_filesz; at += stride) {
      const std::string block = read(segment.p_offset + at, segment.p_filesz - at);
      if (block.empty()) break;
      for (const char byte : block)
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace slowdiff
