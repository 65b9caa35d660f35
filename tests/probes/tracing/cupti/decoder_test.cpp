// The real CUPTI library walks buffers that these tests fill; that needs no driver.

#include "probes/tracing/cupti/decoder.hpp"

#include <cupti_activity.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <cupti_version.h>
#include <doctest/doctest.h>

#include <cstring>
#include <string>
#include <vector>

namespace slowdiff {
namespace {

// CUPTI steps by the size of its own release's records.
#if CUPTI_API_VERSION >= 130000
struct Decoded {
  SpoolRecord record;
  std::string text;
};

class Buffer {
 public:
  template <class Activity>
  Activity& add(CUpti_ActivityKind kind, std::uint64_t start_ns = 0, std::uint64_t end_ns = 0) {
    auto* activity = new (bytes_.data() + used_) Activity{};
    used_ += sizeof(Activity);
    activity->kind = kind;
    if constexpr (requires { activity->start; }) {
      activity->start = start_ns;
      activity->end = end_ns;
    }
    return *activity;
  }

  std::vector<Decoded> decode(std::int64_t offset_ns = 0, std::size_t padding = 0) {
    std::vector<Decoded> all;
    watched = decode_activities(bytes_.data(), used_ + padding, offset_ns,
                                [&](const SpoolRecord& record, std::string_view text) {
                                  all.push_back({record, std::string(text)});
                                });
    return all;
  }

  std::uint64_t watched = 0;

 private:
  alignas(8) std::array<std::uint8_t, 4096> bytes_{};
  std::size_t used_ = 0;
};

TEST_CASE("a launch and its kernel keep their times, places and correlation") {
  Buffer buffer;
  auto& call = buffer.add<CUpti_ActivityAPI>(CUPTI_ACTIVITY_KIND_RUNTIME, 100, 150);
  call.cbid = CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000;
  call.threadId = 4211;
  call.correlationId = 9;
  auto& kernel =
      buffer.add<CUpti_ActivityKernel10>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 200, 900);
  kernel.name = "_Z4fillPf";
  kernel.deviceId = 1;
  kernel.gridX = 12;
  kernel.blockY = 8;
  kernel.registersPerThread = 40;
  kernel.staticSharedMemory = 1000;
  kernel.dynamicSharedMemory = 24;
  kernel.localMemoryTotal_v2 = 5'000'000'000;
  kernel.streamId = 7;
  kernel.correlationId = 9;

  const auto all = buffer.decode();
  REQUIRE(all.size() == 2);
  CHECK(buffer.watched == 1);
  CHECK(all[0].record.kind == RecordKind::runtime_call);
  CHECK(all[0].text == "cudaLaunchKernel");
  CHECK(all[0].record.place == 4211);
  CHECK(all[0].record.correlation == 9);
  CHECK(all[1].record.kind == RecordKind::kernel);
  const SpoolLaunch launch{{12, 0, 0}, {0, 8, 0}, 40, 1024, 0, 0, 5'000'000'000};
  CHECK(std::memcmp(all[1].text.data(), &launch, sizeof launch) == 0);
  CHECK(all[1].text.substr(sizeof launch) == "_Z4fillPf");
  CHECK(all[1].record.start_ns == 200);
  CHECK(all[1].record.end_ns == 900);
  CHECK(all[1].record.device == 1);
  CHECK(all[1].record.place == 7);
  CHECK(all[1].record.correlation == 9);
}

TEST_CASE("the other kinds get Kineto's names, and unknown ones are stepped over") {
  Buffer buffer;
  auto& copy = buffer.add<CUpti_ActivityMemcpy6>(CUPTI_ACTIVITY_KIND_MEMCPY, 1, 2);
  copy.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
  copy.srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
  copy.dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  copy.bytes = 5'000'000'000;
  buffer.add<CUpti_ActivityOverhead3>(CUPTI_ACTIVITY_KIND_OVERHEAD, 1, 2);
  auto& peer = buffer.add<CUpti_ActivityMemcpyPtoP4>(CUPTI_ACTIVITY_KIND_MEMCPY2, 3, 4);
  peer.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
  peer.srcKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  peer.dstKind = 200;
  buffer.add<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET, 5, 6).memoryKind =
      CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  buffer.add<CUpti_ActivitySynchronization2>(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, 7, 8).type =
      CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE;
  buffer.add<CUpti_ActivityDevice5>(CUPTI_ACTIVITY_KIND_DEVICE).name = "a test's device";
  buffer.add<CUpti_ActivityAPI>(CUPTI_ACTIVITY_KIND_DRIVER, 9, 10).cbid =
      CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2;

  const auto all = buffer.decode();
  REQUIRE(all.size() == 6);
  CHECK(buffer.watched == 0);
  CHECK(all[0].text == "Memcpy HtoD (Pageable -> Device)");
  CHECK(all[0].record.amount == 5'000'000'000);
  CHECK(all[1].text == "Memcpy PtoP (Device -> Unknown)");
  CHECK(all[2].text == "Memset (Device)");
  CHECK(all[3].text == "Stream Sync");
  CHECK(all[4].text.substr(sizeof(SpoolDevice)) == "a test's device");
  CHECK(all[5].text == "cuMemcpyHtoD");
  CHECK(all[5].record.kind == RecordKind::driver_call);
}

TEST_CASE("times move to our clock, but a missing time stays missing") {
  Buffer buffer;
  buffer.add<CUpti_ActivityKernel10>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 5000, 0);
  const auto all = buffer.decode(-1000);
  REQUIRE(all.size() == 1);
  CHECK(all[0].record.start_ns == 4000);
  CHECK(all[0].record.end_ns == 0);
}

TEST_CASE("a damaged buffer gives the records before the damage, and a problem") {
  Buffer buffer;
  buffer.add<CUpti_ActivityKernel10>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 1, 2);
  const auto all = buffer.decode(0, 512);
  REQUIRE(all.size() == 2);
  CHECK(all[1].record.kind == RecordKind::problem);
}
#endif

TEST_CASE("an empty buffer gives nothing") {
  int records = 0;
  alignas(8) std::array<std::uint8_t, 8> bytes{};
  decode_activities(bytes.data(), 0, 0, [&](const SpoolRecord&, std::string_view) { ++records; });
  CHECK(records == 0);
}

}  // namespace
}  // namespace slowdiff
