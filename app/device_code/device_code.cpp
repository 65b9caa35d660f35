#include "app/device_code/device_code.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "app/device_code/binary_file.hpp"
#include "app/device_code/cubin.hpp"
#include "app/device_code/nvidia_tools.hpp"
#include "reports/import/kernel_resources.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr const char* fat_binary_copy = "code.fatbin";

// "ELF file    1: a.sm_90.cubin"
std::vector<std::string> cubin_names(std::string_view listing) {
  std::vector<std::string> names;
  for (const std::string_view line : split(listing, '\n')) {
    const std::size_t colon = line.find(": ");
    if (contains(line, "ELF file") && colon != npos) names.emplace_back(line.substr(colon + 2));
  }
  return names;
}

void add_kernels(const std::string& path, const CubinPlace& place,
                 const ResourceUsage::Cubin& usage, DeviceCode& code) {
  for (KernelCode& kernel : kernels_in_cubin(path)) {
    const auto listed = usage.functions.find(kernel.symbol);
    if (listed == usage.functions.end()) {
      throw InputError(
          fmt::format("cuobjdump gave no resources for {}; use a cuobjdump as new as the compiler",
                      kernel.symbol));
    }
    kernel.architecture = usage.architecture;
    kernel.registers = listed->second.registers;
    kernel.shared_bytes = listed->second.shared_bytes;
    kernel.local_bytes = listed->second.local_bytes;
    kernel.cubin = place;
    code.kernels.push_back(std::move(kernel));
  }
}

void read_lone_cubin(const std::string& path, const std::string& folder, DeviceCode& code) {
  NvidiaToolRun resources("cuobjdump", {"-res-usage", path}, folder);
  const auto names = cubin_names(NvidiaToolRun("cuobjdump", {"-lelf", path}, folder).output());
  ResourceUsage usage = read_resource_usage(resources.output());
  usage.cubins.resize(1);
  // It is listed as NAME.sm_90.cubin.
  const auto parts = split(names.empty() ? std::string_view() : names.front(), '.');
  usage.cubins[0].architecture = parts.size() > 2 ? parts[parts.size() - 2] : "unknown";
  add_kernels(path, {path}, usage.cubins[0], code);
}

}  // namespace

void CubinExtractor::extract(const CubinPlace& fat_binary) {
  if (extracted_ == fat_binary) return;
  extracted_ = {};
  for (const std::string& name : names_) std::filesystem::remove(folder() + "/" + name);
  std::ofstream copy(folder() + "/" + fat_binary_copy, std::ios::binary);
  copy << BinaryFile(fat_binary.file).bytes_at(fat_binary.offset, fat_binary.size);
  copy.close();
  if (!copy) throw InputError("cannot write in " + folder() + "; set TMPDIR to a folder with room");
  names_ =
      cubin_names(NvidiaToolRun("cuobjdump", {"-xelf", "all", fat_binary_copy}, folder()).output());
  extracted_ = fat_binary;
}

void CubinExtractor::read_fat_binary(const CubinPlace& fat_binary, DeviceCode& code) {
  extract(fat_binary);
  const ResourceUsage usage = read_resource_usage(
      NvidiaToolRun("cuobjdump", {"-res-usage", fat_binary_copy}, folder()).output());
  if (usage.cubins.size() != std::set(names_.begin(), names_.end()).size()) {
    throw InputError(fmt::format(
        "cuobjdump did not extract each cubin at byte {}; use a cuobjdump as new as the compiler",
        fat_binary.offset));
  }
  if (usage.cubins.empty() && !usage.other_code.empty())
    code.other_code.insert(usage.other_code.back());
  for (std::size_t i = 0; i < usage.cubins.size(); ++i) {
    CubinPlace place = fat_binary;
    place.name = names_[i];
    add_kernels(folder() + "/" + names_[i], place, usage.cubins[i], code);
  }
}

DeviceCode CubinExtractor::read(const std::string& path) {
  const std::string absolute = std::filesystem::absolute(path);
  const BinaryFile file(absolute);
  DeviceCode code{.has_any = file.is_cubin()};
  if (code.has_any) {
    read_lone_cubin(absolute, folder(), code);
    return code;
  }
  for (const CubinPlace& fat_binary : file.fat_binaries()) {
    code.has_any = true;
    read_fat_binary(fat_binary, code);
  }
  return code;
}

std::string CubinExtractor::path_of(const CubinPlace& cubin) {
  if (cubin.name.empty()) return cubin.file;
  extract({cubin.file, cubin.offset, cubin.size});
  return folder() + "/" + cubin.name;
}

}  // namespace slowdiff
