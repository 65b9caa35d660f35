#include "app/device_code/nvidia_tools.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "probes/process/installation.hpp"
#include "support/error.hpp"
#include "support/find_program.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

constexpr const char* code_tools_remedy =
    "install the CUDA toolkit or the wheel's extra [cubin], or put it on PATH";

// The entries of `folder` whose names begin so, each with `rest` after it; the latest name first.
void add_folders(std::vector<std::string>& folders, const fs::path& folder, std::string_view start,
                 const char* rest) {
  std::vector<std::string> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(start)) found.push_back(entry.path() / rest);
  }
  std::ranges::sort(found, std::greater{});
  folders.insert(folders.end(), found.begin(), found.end());
}

std::string search_path() {
  std::error_code ignored;
  const fs::path prefix = fs::canonical("/proc/self/exe", ignored).parent_path().parent_path();
  std::vector<std::string> packages, folders;
  for (const char* site : {"site-packages/nvidia", "dist-packages/nvidia"})
    add_folders(packages, prefix / "lib", "python3", site);
  for (const std::string& nvidia : packages) add_folders(folders, nvidia, "cu", "bin");
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* toolkit = std::getenv(variable)) folders.push_back(fs::path(toolkit) / "bin");
  }
  if (const char* path = std::getenv("PATH")) folders.emplace_back(path);
  folders.insert(folders.end(), {"/usr/local/cuda/bin", "/opt/cuda/bin"});
  add_folders(folders, "/usr/local", "cuda-", "bin");
  add_folders(folders, "/opt/nvidia/nsight-compute", "", "");
  return join(folders, ":");
}

}  // namespace

std::optional<std::string> find_nvidia_tool(const std::string& name) {
  static const std::string path = search_path();
  if (auto module = find_module(name)) return module;
  std::error_code ignored;
  return find_program(name, fs::current_path(ignored), path.c_str());
}

NvidiaToolRun::NvidiaToolRun(const std::string& name, std::vector<std::string> arguments,
                             const std::string& folder)
    : name_(name) {
  const std::optional<std::string> program = find_nvidia_tool(name);
  if (!program)
    throw InputError(fmt::format("NVIDIA's {} was not found; {}", name, code_tools_remedy));
  std::string path = folder + "/output-XXXXXX";
  output_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!output_)
    throw InputError(fmt::format("cannot write in {}: {}", folder, std::strerror(errno)));
  unlink(path.c_str());
  arguments.insert(arguments.begin(), *program);
  child_.emplace(ProcessSpec{.argv = std::move(arguments),
                             .cwd = folder,
                             .descriptors = {{STDOUT_FILENO, output_.get()}}});
}

void NvidiaToolRun::wait() {
  constexpr double timeout_seconds = 3600;
  const std::optional<ExitStatus> status = child_->wait(timeout_seconds);
  child_->kill_tree();
  lseek(output_.get(), 0, SEEK_SET);
  if (status && status->ok()) return;
  // ncu tells its errors on stdout.
  std::string said = child_->output_tail();
  if (trim(said).empty()) said = read_to_end(output_.get());
  const std::string_view text = trim(said);
  throw InputError(join({name_ + " " + (status ? status->describe() : "timed out"),
                         std::string(text.substr(text.rfind('\n') + 1))},
                        ": "));
}

std::string NvidiaToolRun::output() {
  wait();
  return read_to_end(output_.get());
}

void NvidiaToolRun::for_each_line(const std::function<void(std::string_view)>& read) {
  wait();
  std::ifstream file(fmt::format("/proc/self/fd/{}", output_.get()));
  if (!file)
    throw InputError(fmt::format("cannot read {}'s output: {}", name_, std::strerror(errno)));
  for (std::string line; std::getline(file, line);) read(line);
}

}  // namespace slowdiff
