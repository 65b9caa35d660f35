#pragma once

#include <vector_types.h>

#include <functional>
#include <vector>

// Between the stand-in and the library that holds our kernels compiled for the host.
namespace stand_in {

struct Geometry {
  dim3 grid, block;
  bool descending = false;  // the order in which blocks and threads get their turn
};

// A kernel with its arguments copied, as a launch copies them.
struct BoundKernel {
  std::vector<const void*> pointers;  // the arguments that are pointers
  std::function<void()> thread;
};

using Bind = BoundKernel (*)(void** arguments);

}  // namespace stand_in

// Null for a kernel that is not listed.
extern "C" stand_in::Bind stand_in_find_kernel(const char* mangled_name);
// Gives null, or what the kernel did wrong.
extern "C" const char* stand_in_run_grid(const stand_in::Geometry& geometry,
                                         const std::function<void()>& thread);
