#include "reports/json/codec.hpp"

namespace slowdiff::json {

void describe(Codec& codec, SampledStack& stack) {
  codec.always("frames", stack.frames);
  codec.field("library", stack.library);
  codec.always("seconds", stack.seconds);
}

void describe(Codec& codec, Profile& profile) {
  codec.field("syscalls", profile.syscalls);
  codec.field("kernel_seconds", profile.kernel_seconds);
  codec.field("waiting_seconds", profile.waiting_seconds);
  codec.field("blocks", profile.blocks);
  codec.field("syscalls_counted", profile.syscalls_counted);
  codec.field("stacks", profile.stacks);
  codec.field("python_stacks", profile.python_stacks);
  codec.field("sample_seconds", profile.sample_seconds);
  codec.field("python_sample_seconds", profile.python_sample_seconds);
  codec.field("libraries", profile.libraries);
  codec.field("page_faults", profile.page_faults);
  codec.field("totals", profile.totals);
}

}  // namespace slowdiff::json
