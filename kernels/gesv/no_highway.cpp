// Takes the place of batched.cpp where Highway is missing or too old.
#include "kernels/common/workload.hpp"
#include "kernels/gesv/batched.hpp"

namespace slowdiff::kernels::gesv {
namespace {

[[noreturn]] void skip() {
  throw Skip("this slowdiff was built without Highway 1.0 or later, which the method needs");
}

}  // namespace

std::optional<ZeroPivot> solve_batched(const Batch<float>& /*batch*/, LaneGroup* /*workspace*/) {
  skip();
}

std::optional<ZeroPivot> solve_batched(const Batch<double>& /*batch*/, LaneGroup* /*workspace*/) {
  skip();
}

const char* batched_instruction_set() {
  skip();
}

}  // namespace slowdiff::kernels::gesv
