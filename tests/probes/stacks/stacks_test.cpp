#include <doctest/doctest.h>

#include "probes/stacks/code_file.hpp"
#include "probes/stacks/function_names.hpp"
#include "probes/stacks/stack_probe.hpp"

using namespace slowdiff;

TEST_CASE("symbols are named as people say them") {
  const std::pair<const char*, const char*> names[] = {
      {"memcpy@@GLIBC_2.14", "memcpy"},
      {"__memset_avx2_unaligned_erms", "memset"},
      {"parse.constprop.0.isra.0", "parse"},
      {"main.(*Server).run", "main.(*Server).run"},
      {"_ZNK4shop9Catalogue4findERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE",
       "shop::Catalogue::find"},
      {"_ZN12_GLOBAL__N_14workEi.cold", "work"},
      {"_Z5solveIfEvPT_", "solve<float>"},
      {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"},
      {"_Znwm", "operator new"},
      {"_ZN1AltERKS_", "A::operator<"},
      {"_ZZ4mainENKUliE_clEi", "main::{lambda#1}::operator()"},
      {"_ZN4demo5parse17h0123456789abcdefE", "demo::parse"},
      {"_Znonsense", "_Znonsense"}};
  for (const auto& [symbol, name] : names) CHECK(function_name(symbol) == name);
}

TEST_CASE("code that cannot be read is named after its file") {
  CHECK(CodeFile("/nonexistent/libz.so.1").at(64).functions[0].place.function == "[libz]");
  CHECK(CodeFile("/nonexistent/libz.so.1").library() == "library.libz");
  CHECK(CodeFile("/dev/null").at(64).functions[0].place.function == "[null]");
  CHECK(CodeFile("//anon").at(0).functions[0].place.function == "[generated code]");
}

TEST_CASE("compact stacks are bounded and lose no time") {
  std::vector<SampledStack> stacks;
  for (int i = 1; i <= 1000; ++i) {
    std::vector<std::string> frames(60, "caller");
    frames.push_back("leaf" + std::to_string(i));
    stacks.push_back({frames, "", static_cast<double>(i)});
  }
  stacks = compact_stacks(stacks);
  double sum = 0;
  for (const SampledStack& stack : stacks) {
    sum += stack.seconds;
    CHECK(stack.frames.size() <= 25);
  }
  CHECK(stacks.size() <= 101);
  CHECK(sum == 500500);
  CHECK(stacks[1].frames.back() == "leaf1000");
}
