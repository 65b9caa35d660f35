#include "app/device_code/launched_kernels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <map>

#include "app/device_code/binary_file.hpp"
#include "app/device_code/code_changes.hpp"
#include "app/device_code/device_code.hpp"
#include "probes/environment/elf_file.hpp"
#include "reports/import/kernel_resources.hpp"
#include "reports/model/trace_names.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// Unpacking more takes longer than anyone waits for a cause.
constexpr std::size_t most_changed_bytes = 128 << 20, most_unchanged_bytes = 4 << 20;

struct LoadedFile {
  std::string path;
  std::size_t code_bytes = 0;
  bool is_cubin = false;
  bool is_on_both_sides = false;  // it, or an identical one
};

bool are_identical(const std::string& one, const std::string& other) {
  std::error_code error;
  if (std::filesystem::equivalent(one, other, error)) return true;
  const std::size_t size = std::filesystem::file_size(one, error);
  if (error || size != std::filesystem::file_size(other, error)) return false;
  const std::string id = ElfFile(one).build_id();
  if (!id.empty()) return id == ElfFile(other).build_id();
  constexpr std::size_t piece = 1 << 20;
  const BinaryFile first(one), second(other);
  for (std::size_t at = 0; at < size; at += piece) {
    const std::size_t length = std::min(piece, size - at);
    if (first.bytes_at(at, length) != second.bytes_at(at, length)) return false;
  }
  return true;
}

// The smallest first.
std::vector<LoadedFile> with_device_code(const std::set<std::string>& paths) {
  std::vector<LoadedFile> files;
  for (const std::string& path : paths) {
    const BinaryFile binary(path);
    LoadedFile file{.path = path, .is_cubin = binary.is_cubin()};
    try {
      for (const CubinPlace& fat_binary : binary.fat_binaries()) file.code_bytes += fat_binary.size;
    } catch (const InputError&) {
      continue;  // code that a runtime made need not be an ELF file
    }
    if (file.is_cubin || file.code_bytes > 0) files.push_back(std::move(file));
  }
  std::ranges::stable_sort(files, {}, &LoadedFile::code_bytes);
  return files;
}

// "fill" for "void at::fill<float>(float*)"
std::string identifier_of(const std::string& name) {
  std::string bare = without_signature(name);
  bare.resize(std::min(bare.size(), bare.find('<')));
  return bare.substr(bare.rfind(':') + 1);
}

bool is_mangled(const std::string& name) {
  return name.ends_with(')');
}

bool may_hold(const LoadedFile& file, const std::string& name) {
  // Triton names each file after its kernel, and cuts a long name short.
  if (file.is_cubin) return name.starts_with(std::filesystem::path(file.path).stem().string());
  const std::string identifier = identifier_of(name);
  const std::string part = is_mangled(name) ? std::to_string(identifier.size()) + identifier : name;
  return BinaryFile(file.path).has_string(part, [&](std::string_view text) {
    // A linker lets one string be the end of another.
    if (!is_mangled(name)) return text.ends_with(name);
    const std::size_t start = text.starts_with("__nv_static_") ? 0 : text.find("_Z");
    return start != npos && kernel_name_of(std::string(text.substr(start))) == name;
  });
}

// A side's longest row for the kernel. A compiler's serial number may differ between the sides, and
// is then no help in telling several apart.
std::array<const WorkTotal*, 2> launches_of(const std::array<const Case*, 2>& sides,
                                            const std::string& name) {
  std::array<std::map<std::string, const WorkTotal*>, 2> rows;
  for (const int side : {0, 1}) {
    for (const WorkTotal& row : sides[side]->gpu->work) {
      if (row.kind == WorkKind::kernel && matching_name(row.name) == matching_name(name))
        rows[side].emplace(row.name, &row);
    }
  }
  if (rows[0].size() == 1 && rows[1].size() == 1)
    return {rows[0].begin()->second, rows[1].begin()->second};
  const auto name_of_row = [](const auto& row) { return row.first; };
  if (!std::ranges::equal(rows[0], rows[1], {}, name_of_row, name_of_row)) return {};
  return {rows[0][name], rows[1][name]};
}

// Leaves those for which `fits`, unless that is none.
void prefer(std::vector<const KernelCode*>& kernels, const auto& fits) {
  if (std::ranges::any_of(kernels, fits)) std::erase_if(kernels, std::not_fn(fits));
}

class LaunchedKernels {
 public:
  LaunchedKernels(const LoadedCode& loaded, const std::string& capability)
      : files_{with_device_code(loaded[0]), with_device_code(loaded[1])},
        card_(static_cast<int>(std::lround(10 * std::strtod(capability.c_str(), nullptr)))) {
    for (LoadedFile& base : files_[0]) {
      for (LoadedFile& head : files_[1]) {
        if (base.is_cubin || base.code_bytes != head.code_bytes ||
            !are_identical(base.path, head.path))
          continue;
        base.is_on_both_sides = head.is_on_both_sides = true;
      }
    }
  }

  // Null if it is in none of the files that differ. Throws InputError if which one ran is unknown.
  const KernelCode* find_changed(int side, const WorkTotal& launched) {
    std::vector<const KernelCode*> found;
    for (const LoadedFile& file : files_[side]) {
      if (file.is_on_both_sides || !may_hold(file, launched.name)) continue;
      if (file.code_bytes > most_changed_bytes) {
        throw InputError(
            fmt::format("{} differs, but is large; `slowdiff diff` compares its two builds",
                        file_name(file.path)));
      }
      std::ranges::copy(named_in(file, launched.name), std::back_inserter(found));
    }
    return found.empty()
               ? nullptr
               : the_one_that_ran(std::move(found), launched.launch.value_or(KernelLaunch()));
  }

  // A plain name may be any string, so that alone does not show it.
  bool is_in_shared_file(const std::string& name) {
    return std::ranges::any_of(files_[1], [&](const LoadedFile& file) {
      if (!file.is_on_both_sides) return false;
      if (is_mangled(name)) return may_hold(file, name);
      return file.code_bytes <= most_unchanged_bytes && may_hold(file, name) &&
             !named_in(file, name).empty();
    });
  }

 private:
  std::vector<const KernelCode*> named_in(const LoadedFile& file, const std::string& name) {
    if (!read_.contains(file.path)) read_[file.path] = extractor_.read(file.path);
    const DeviceCode& code = read_[file.path];
    std::vector<const KernelCode*> found;
    for (const KernelCode& kernel : code.kernels) {
      if (kernel_name_of(kernel.symbol) == name) found.push_back(&kernel);
    }
    if (found.empty() && !code.other_code.empty()) throw InputError(from_ptx);
    return found;
  }

  const KernelCode* the_one_that_ran(std::vector<const KernelCode*> kernels,
                                     const KernelLaunch& launch) const {
    const auto number = [](const KernelCode* one) {
      return architecture_number(one->architecture);
    };
    if (card_ > 0) {
      // A card runs the code of its own generation, up to its own.
      std::erase_if(kernels, [&](auto* one) {
        return number(one) / 10 != card_ / 10 || number(one) > card_;
      });
      if (kernels.empty()) throw InputError(from_ptx);
      const auto rank = [&](const KernelCode* one) {
        return std::pair(number(one), one->architecture.size());
      };
      const auto best = rank(std::ranges::max(kernels, {}, rank));
      prefer(kernels, [&](auto* one) { return rank(one) == best; });
    }
    // An autotuner compiles several under one name. A launch has at least 16 registers.
    constexpr std::uint32_t fewest_registers = 16;
    prefer(kernels, [&](auto* one) {
      return launch.block && launch.block->volume() == one->required_threads;
    });
    prefer(kernels, [&](auto* one) {
      return launch.registers && std::max(*launch.registers, fewest_registers) ==
                                     std::max(one->registers, fewest_registers);
    });
    if (std::ranges::any_of(kernels, [&](auto* one) { return one->digest != kernels[0]->digest; }))
      throw InputError("several kernels have its name, and its launch does not tell which one ran");
    return kernels.front();
  }

  static constexpr const char* from_ptx =
      "the driver compiled it from PTX; build it for this card, as with -arch=native";

  std::array<std::vector<LoadedFile>, 2> files_;
  int card_;  // 90 for 9.0, and 0 if it is unknown
  CubinExtractor extractor_;
  std::map<std::string, DeviceCode> read_;
};

}  // namespace

void add_launched_code_changes(const Case& base, Case& head, const BlamedKernels& kernels,
                               const LoadedCode& files, const std::string& capability,
                               bool may_be_quoted) {
  if (files[0].empty() || files[1].empty()) {
    head.unavailable["code"] =
        "the run that looks for the kernels' machine code failed or timed out";
    return;
  }
  LaunchedKernels launched(files, capability);
  std::vector<std::string> notes, names;
  std::vector<KernelPair> pairs;
  const auto note = [&](const std::string& name, const std::string& text) {
    notes.push_back(brief_kernel_name(name) + ": " + text);
  };
  for (const auto& [name, time] : kernels) {
    const auto rows = launches_of({&base, &head}, name);
    if (rows[0] == nullptr || rows[1] == nullptr) continue;
    try {
      const KernelPair pair{launched.find_changed(0, *rows[0]), launched.find_changed(1, *rows[1]),
                            time};
      if (pair.base != nullptr && pair.head != nullptr) {
        pairs.push_back(pair);
        names.push_back(name);
      } else if (pair.base == nullptr && pair.head == nullptr && launched.is_in_shared_file(name)) {
        head.code_changes[name] = {};
      } else {
        note(name, "its machine code was not found in the files that ran, or in Triton's cache");
      }
    } catch (const InputError& error) {
      note(name, std::string("its machine code was not compared: ") + error.what());
    }
  }
  find_code_changes(pairs, may_be_quoted);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (!pairs[i].note.empty()) note(names[i], pairs[i].note);
    if (pairs[i].is_same() || !pairs[i].findings.empty())
      head.code_changes[names[i]] = std::move(pairs[i].findings);
  }
  if (!notes.empty()) head.unavailable["code"] = join(notes, "; ");
}

}  // namespace slowdiff
