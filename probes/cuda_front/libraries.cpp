#include "probes/cuda_front/libraries.hpp"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <unistd.h>

#include <cstdlib>

namespace slowdiff::cuda_front {
namespace {

constexpr int newest = 13, oldest = 12;

std::string file_of(const Library& library, int cuda_version) {
  return std::string("lib") + library.name + ".so." +
         std::to_string(cuda_version - library.version_behind_toolkit);
}

// Empty if the process has not loaded it.
std::string loaded_from(const std::string& file) {
  void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  link_map* map = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0)
    return {};
  const std::string path = map->l_name;
  return path.substr(0, path.rfind('/'));
}

std::string runtime_folder(int cuda_version) {
  return loaded_from(file_of(runtime, cuda_version));
}

// 0 without a driver.
int driver_version() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* query = driver != nullptr ? dlsym(driver, "cuDriverGetVersion") : nullptr;
  int version = 0;
  if (query != nullptr) reinterpret_cast<int (*)(int*)>(query)(&version);
  return version / 1000;
}

std::vector<std::string> matches(const std::string& folder, const char* pattern) {
  std::string literal;
  for (const char letter : folder) literal += letter == '/' ? "/" : std::string{'\\', letter};
  glob_t found{};
  glob((literal + pattern).c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::string pip_folder(const Library& library, int cuda_version) {
  return (cuda_version == oldest ? library.package : "cu" + std::to_string(cuda_version)) + "/lib/";
}

std::vector<std::string> from_pip(const std::string& own_prefix, const std::string& path) {
  return matches(own_prefix, ("/lib*/python3*/*-packages/nvidia/" + path).c_str());
}

// Each ends in a slash, but for the empty one, which stands for the loader's own search.
std::vector<std::string> folders_for(const Library& library, int cuda_version,
                                     const std::string& own_prefix) {
  const std::string under_nvidia = pip_folder(library, cuda_version);
  std::vector<std::string> folders;
  if (const std::string loaded = runtime_folder(cuda_version); !loaded.empty()) {
    folders = {loaded + "/", loaded + "/../../" + under_nvidia};
  }
  for (const std::string& folder : from_pip(own_prefix, under_nvidia)) folders.push_back(folder);
  folders.emplace_back();
  std::vector<std::string> toolkits = matches("/usr/local", "/cuda*");
  toolkits.emplace_back("/opt/cuda");
  for (const char* variable : {"CONDA_PREFIX", "CUDA_PATH", "CUDA_HOME"}) {
    if (const char* toolkit = std::getenv(variable)) toolkits.insert(toolkits.begin(), toolkit);
  }
  for (const std::string& toolkit : toolkits) {
    for (const char* inside : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"}) {
      folders.push_back(toolkit + inside);
    }
  }
  return folders;
}

}  // namespace

std::vector<int> versions_to_try(const std::string& own_prefix) {
  for (const int version : {newest, oldest}) {
    if (!runtime_folder(version).empty()) return {version};
  }
  const auto pip_has = [&](int version) {
    return !from_pip(own_prefix, pip_folder(runtime, version) + file_of(runtime, version)).empty();
  };
  if (driver_version() == oldest || (pip_has(oldest) && !pip_has(newest))) return {oldest, newest};
  return {newest, oldest};
}

std::string load(const Library& library, int cuda_version, const std::string& own_prefix) {
  constexpr int mode = RTLD_LAZY | RTLD_GLOBAL;
  const std::string file = file_of(library, cuda_version);
  if (dlopen(file.c_str(), mode | RTLD_NOLOAD) != nullptr) return {};
  std::string failure = file + " was not found";
  for (const std::string& folder : folders_for(library, cuda_version, own_prefix)) {
    const std::string path = folder + file;
    if (dlopen(path.c_str(), mode) != nullptr) return {};
    if (!folder.empty() && access(path.c_str(), F_OK) == 0) failure = dlerror();
  }
  return failure;
}

}  // namespace slowdiff::cuda_front
