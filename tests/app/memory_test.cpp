#include <doctest/doctest.h>

#include "tests/app/simulated_testbed.hpp"

namespace slowdiff::simulated {
namespace {

constexpr double mebibyte = 1 << 20, usual = 200 * mebibyte;

using Holding = std::function<double(double calls)>;

CaseDiff memory_of(const Holding& base, const Holding& head, double head_seconds = 0.01) {
  Machine machine([=](const Moment& now) { return Call{now.side ? head_seconds : 0.01}; });
  machine.held_bytes = [&](std::size_t side, std::uint64_t calls) {
    return usual + (side == 0 ? base : head)(static_cast<double>(calls));
  };
  return machine.compare(Kind::statement).metrics.at(0);
}

double nothing(double /*calls*/) {
  return 0;
}

double leaking(double calls) {
  return 20'000 * calls;
}

TEST_CASE("more memory is found beside an unchanged time") {
  CHECK(memory_of(nothing, [](double) { return 30 * mebibyte; }).verdict == Verdict::slower);
  CHECK(memory_of(nothing, [](double) { return 10 * mebibyte; }).verdict == Verdict::same);
}

TEST_CASE("a time at its threshold gets no extension once memory has failed the case") {
  Machine machine([](const Moment& now) { return Call{now.side ? 1.05 : 1}; });
  machine.held_bytes = [](std::size_t side, std::uint64_t) { return side ? 2 * usual : usual; };
  CHECK(*machine.compare(Kind::statement).pairs == 7);
}

TEST_CASE("a leak is found although the peak hardly moves") {
  const CaseDiff diff = memory_of(nothing, leaking);
  CHECK(diff.verdict == Verdict::slower);
  CHECK(*diff.ratio < 1.05);
  CHECK(diff.findings.at(0).evidence.find("bytes_per_call")->number() ==
        doctest::Approx(20'000).epsilon(0.02));
}

TEST_CASE("a leak of both sides is no change, though the quicker side makes more calls") {
  const Holding fast_leak = [](double calls) { return mebibyte * calls; };
  CHECK(memory_of(fast_leak, fast_leak, 0.002).verdict == Verdict::same);
}

TEST_CASE("a leak that would take hours to matter passes") {
  CHECK(memory_of(nothing, [](double calls) { return 1000 * calls; }).verdict == Verdict::same);
}

TEST_CASE("a cache that levels off is no leak, and counts by its size") {
  const auto cache = [](double bytes) {
    return [=](double calls) { return bytes * std::min(calls / 150, 1.0); };
  };
  CHECK(memory_of(nothing, cache(6 * mebibyte)).verdict == Verdict::same);
  const CaseDiff large = memory_of(nothing, cache(100 * mebibyte));
  CHECK(large.verdict == Verdict::slower);
  CHECK(large.findings.empty());
}

}  // namespace
}  // namespace slowdiff::simulated
