#include "app/device_code/tool_formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "app/device_code/binary_file.hpp"
#include "app/device_code/device_code.hpp"
#include "app/device_code/nvidia_tools.hpp"
#include "reports/import/foreign_files.hpp"
#include "reports/import/importer.hpp"
#include "reports/import/kernel_resources.hpp"
#include "reports/import/nsight_compute.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

void require_plain_file(const std::string& path, const TextSource& text) {
  std::error_code ignored;
  if (path != "-" && !text.is_gzipped() && std::filesystem::is_regular_file(path, ignored)) return;
  throw NoResults(
      text.name() +
      ": NVIDIA's tools read it only as a plain file; unpack or save it, and give that");
}

bool sniff_device_code(const Glimpse& file) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{ELFMAG, "!<arch>\n", fat_binary_signature},
      [&](std::string_view sign) { return file.start.starts_with(sign); });
}

std::string kinds_of(const std::multiset<std::string>& other_code) {
  const std::set<std::string> kinds(other_code.begin(), other_code.end());
  return join({kinds.begin(), kinds.end()}, ", ");
}

Report read_device_code(const std::string& path, TextSource& text) {
  constexpr const char* compile = "compile it for a card, as with -arch=sm_90";
  require_plain_file(path, text);
  DeviceCode code;
  try {
    code = CubinExtractor().read(path);
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
  if (!code.has_any) {
    throw NoResults(path +
                    ": is a program or library with no CUDA device code; to compare two programs, "
                    "use `slowdiff ab`; to measure one, `slowdiff run -- PROGRAM`");
  }
  if (code.kernels.empty() && !code.other_code.empty()) {
    throw NoResults(
        fmt::format("{}: holds {} and no machine code, so it has no registers or spills yet; {}",
                    path, kinds_of(code.other_code), compile));
  }
  if (code.kernels.empty()) {
    throw NoResults(
        path +
        ": its device code holds no kernel; give the file that has the __global__ functions");
  }
  if (code.kernels.size() > most_cases) throw InputError(path + ": " + too_many_cases());
  Report report = report_of_kernels(std::move(code.kernels));
  if (!code.other_code.empty()) {
    report.left_out = fmt::format("{}: any kernels in {} were not read, since it has only {}; {}.",
                                  file_name(path), counted(code.other_code.size(), "compiled file"),
                                  kinds_of(code.other_code), compile);
    report.notes.push_back(report.left_out);
  }
  return report;
}

bool sniff_ncu_report(const Glimpse& file) {
  return file.start.starts_with(std::string_view("NVR\0", 4));
}

Report read_ncu_report(const std::string& path, TextSource& text) {
  require_plain_file(path, text);
  if (!find_nvidia_tool("ncu")) {
    throw InputError(
        fmt::format("{}: is an Nsight Compute report, and ncu is not installed here; {}", path,
                    export_for_ncu));
  }
  std::string csv;
  try {
    const TemporaryFolder folder("export a report");
    csv = NvidiaToolRun("ncu",
                        {"--import", std::filesystem::absolute(path), "--csv", "--page", "raw",
                         "--print-units", "base"},
                        folder.path())
              .output();
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}: {}; with the ncu that wrote it, {}", path, error.what(), export_for_ncu));
  }
  TextSource exported(std::move(csv), path);
  return read_nsight_compute(path, exported);
}

constexpr ImportFormat ncu_report_format{"Nsight Compute's reports", sniff_ncu_report, nullptr,
                                         read_ncu_report, true};
constexpr ImportFormat device_code_format{"CUDA binaries", sniff_device_code, nullptr,
                                          read_device_code, true};

}  // namespace

std::span<const ImportFormat* const> all_import_formats() {
  static const std::vector<const ImportFormat*> formats = [] {
    std::vector<const ImportFormat*> all{&device_code_format, &ncu_report_format};
    all.insert(all.end(), import_formats().begin(), import_formats().end());
    return all;
  }();
  return formats;
}

}  // namespace slowdiff
