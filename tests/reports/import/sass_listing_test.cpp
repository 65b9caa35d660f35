#include "reports/import/sass_listing.hpp"

#include <doctest/doctest.h>

#include "reports/import/kernel_resources.hpp"

namespace slowdiff {
namespace {

CodeByLine code_of(const std::vector<std::string>& lines) {
  SassListing listing([](const std::string& path) {
    return PlacedFrame{{.file = path}, path, !path.starts_with("/usr/")};
  });
  listing.read_line(".text.k:");
  for (std::size_t i = 0; i < lines.size(); ++i) {
    listing.read_line(lines[i].starts_with("//")
                          ? lines[i]
                          : "/*" + std::to_string(i) + "0*/ " + lines[i] + " ;");
  }
  return std::move(listing).finish().at("k");
}

bool are_alike(const std::vector<std::string>& one, const std::vector<std::string>& other) {
  const CodeTally first = code_of(one).begin()->second, second = code_of(other).begin()->second;
  return first.instructions == second.instructions && first.immediates == second.immediates;
}

TEST_CASE("what a scheduler may swap is alike") {
  CHECK(
      are_alike({"FADD R1, R2, R3", "NOP", "EXIT"}, {"EXIT", "MOV R4, R2", "@P1 FADD R9, R4, R3"}));
  CHECK(are_alike({"MOV R1, 0x1f4"}, {"HFMA2.MMA R2, -RZ, RZ, 0, 2.98023223876953125e-05"}));
  CHECK(are_alike({"MOV R1, 0x3f800000"}, {"HFMA2.MMA R2, -RZ, RZ, 1.875, 0"}));
  CHECK(are_alike({"IMAD.SHL.U32 R1, R1, 0x8, RZ"}, {"USHF.L.U32 UR4, UR4, 0x3, URZ"}));
  CHECK(are_alike({"IADD3 R1, R2, R3, RZ"}, {"IMAD.IADD R1, R2, 0x1, R3"}));
  CHECK(
      are_alike({"LOP3.LUT R1, R2, 0x7, R3, 0xf8, !PT"}, {"LOP3.LUT R1, R3, 0x7, R2, 0xea, !PT"}));
  CHECK(are_alike({"MOV R4, 0x20", "CALL.REL.NOINC `(f)"},
                  {"NOP", "MOV R4, 0x30", "CALL.REL.NOINC `(f)"}));
}

TEST_CASE("a number, a width and an operation are not") {
  CHECK(!are_alike({"MOV R1, 0x1f4"}, {"MOV R1, 0x1f5"}));
  CHECK(!are_alike({"LDS R1, [R2+0x84]"}, {"LDS R1, [R2+0x80]"}));
  CHECK(!are_alike({"LDG.E R1, desc[UR4][R2.64]"}, {"LDG.E.64 R1, desc[UR4][R2.64]"}));
  CHECK(!are_alike({"FADD R1, R2, R3"}, {"FMUL R1, R2, R3"}));
}

TEST_CASE("inlined code belongs to the innermost line of the user's") {
  const CodeByLine code = code_of({R"(//## File "/usr/math.h", line 9 inlined at "a.cuh", line 4)",
                                   R"(//## File "a.cuh", line 4 inlined at "b.cu", line 2)",
                                   R"(//## File "b.cu", line 2)", "MUFU.EX2 R1, R1"});
  REQUIRE(code.size() == 1);
  CHECK(code.begin()->first.place.where() == "a.cuh:4");
}

TEST_CASE("a kernel's name has none of a build's hashes") {
  CHECK(kernel_name_of("__nv_static_25__51603099_4_a_cu_2f1254c8__Z2stPf") == "st(float*)");
  CHECK(kernel_name_of("_ZN34_INTERNAL_51603099_4_a_cu_2f1254c81a1kEv") == "a::k()");
}

}  // namespace
}  // namespace slowdiff
