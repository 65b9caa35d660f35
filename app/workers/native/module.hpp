#pragma once

#include <dlfcn.h>

#include <string>

namespace slowdiff {

struct OpenedModule {
  void* library = nullptr;
  std::string failure;
};

// A CUDA module of the wheel is a front, which opens the real one: see probes/cuda_front.
inline OpenedModule open_module(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) return {.failure = dlerror()};
  void* front = dlsym(library, "slowdiff_real_module");
  if (front == nullptr) return {library};
  const char* failure = "";
  library = reinterpret_cast<void* (*)(const char**)>(front)(&failure);
  return {library, failure};
}

}  // namespace slowdiff
