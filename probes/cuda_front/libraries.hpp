#pragma once

#include <string>
#include <vector>

// Finds NVIDIA's libraries for a build that carries none of them.
namespace slowdiff::cuda_front {

struct Library {
  const char* name;                // "cudart" for libcudart.so.12
  const char* package;             // its folder under pip's nvidia/, for CUDA 12
  int version_behind_toolkit = 0;  // cuSOLVER 11 belongs to CUDA 12
};

constexpr Library runtime{"cudart", "cuda_runtime"};

// The major versions of CUDA to try, best first. A process that has one loaded gets only that one.
std::vector<int> versions_to_try(const std::string& own_prefix);

// Loads the library for all modules to see. Returns why not, or nothing.
std::string load(const Library& library, int cuda_version, const std::string& own_prefix);

}  // namespace slowdiff::cuda_front
