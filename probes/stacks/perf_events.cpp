#include "probes/stacks/perf_events.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <map>
#include <optional>
#include <string_view>
#include <system_error>

#include "support/descriptor.hpp"

#if defined(__x86_64__)
#include <asm/perf_regs.h>
#endif

namespace slowdiff {
namespace {

#if defined(__x86_64__)
constexpr std::uint64_t copied_registers =
    1U << PERF_REG_X86_BP | 1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP;
#else
constexpr std::uint64_t copied_registers = 0;
#endif
constexpr std::uint32_t copied_stack_bytes = 8192;
// These bound our memory, however long a call takes.
constexpr std::size_t most_stack_copies = 16'000;
constexpr std::size_t most_slices = 4'000'000;

struct Counter {
  const char* name;
  std::uint32_t type;
  std::uint64_t config;
  std::uint64_t period;
  double weight;
  bool with_stack;
};

// All are sampled, not counted, since a sample's time says whether it lies in a region. The
// periods are primes, so that they keep step with no loop.
std::array<Counter, 6> counters_for(double period_seconds) {
  const auto events = [&](const char* name, std::uint32_t type, std::uint64_t config,
                          std::uint64_t prime) {
    const auto period = prime * static_cast<std::uint64_t>(std::max(1.0, period_seconds / 1e-3));
    return Counter{
        name, type, config, period, static_cast<double>(period), type == PERF_TYPE_SOFTWARE};
  };
  return {Counter{"user_seconds", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
                  static_cast<std::uint64_t>(period_seconds * 1e9), period_seconds, true},
          events("page_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 251),
          events("instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 2'000'003),
          events("cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 1'000'003),
          events("cache_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 10'007),
          events("branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 10'007)};
}

Descriptor open_event(const Counter& counter, bool leads, pid_t process, int cpu) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = counter.type;
  attributes.config = counter.config;
  attributes.sample_period = counter.period;
  attributes.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  if (counter.with_stack) attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
  if (counter.with_stack && copied_registers != 0) {
    attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = copied_registers;
    attributes.sample_stack_user = copied_stack_bytes;
  }
  attributes.inherit = attributes.sample_id_all = attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  attributes.exclude_kernel = attributes.exclude_hv = attributes.exclude_callchain_kernel = 1;
  if (leads) {
    attributes.mmap = attributes.comm = attributes.comm_exec = 1;
    attributes.task = attributes.context_switch = 1;
  }
  return Descriptor(static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, process, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

// Reads the fields of one record in turn.
class Fields {
 public:
  explicit Fields(std::string_view bytes) : bytes_(bytes) {}

  std::string_view take(std::size_t size) {
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(taken.size());
    return taken;
  }

  template <typename Number = std::uint64_t>
  Number next() {
    Number number{};
    const std::string_view taken = take(sizeof number);
    std::memcpy(&number, taken.data(), taken.size());
    return number;
  }

 private:
  std::string_view bytes_;
};

// One CPU's buffer: inherited events cannot share one between CPUs.
struct Ring {
  int cpu = 0;
  std::vector<Descriptor> events;
  std::shared_ptr<void> memory;
  std::optional<Slice> running;
};

void read_stack(Fields& fields, bool keeps_copy, CounterSample& sample) {
  for (auto count = fields.next(); count > 0; --count) {
    const auto address = fields.next();
    if (address < PERF_CONTEXT_MAX) sample.chain.push_back(address);
  }
  if (copied_registers == 0 || !keeps_copy || fields.next() != PERF_SAMPLE_REGS_ABI_64) return;
  sample.registers.frame = fields.next();
  sample.registers.stack = fields.next();
  sample.registers.instruction = fields.next();
  const std::string_view copy = fields.take(fields.next());
  sample.stack = copy.substr(0, fields.next());
}

}  // namespace

struct PerfEvents::State {
  std::array<Counter, 6> counters;
  std::map<std::uint64_t, const Counter*> by_id;
  std::vector<Ring> rings;
  std::string unread;

  void add_event(Ring& ring, const Counter& counter, Descriptor event) {
    std::uint64_t id = 0;
    ioctl(event.get(), PERF_EVENT_IOC_ID, &id);
    by_id[id] = &counter;
    ring.events.push_back(std::move(event));
  }

  // The memory that a user may lock is limited, so smaller buffers are tried in turn.
  void map_rings() {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    for (std::size_t bytes = rings.size() <= 16 ? 2 << 20 : 512 << 10;; bytes /= 2) {
      const bool mapped = std::all_of(rings.begin(), rings.end(), [&](Ring& ring) {
        const std::size_t size = page + bytes;
        void* at = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.events[0].get(), 0);
        if (at != MAP_FAILED) ring.memory.reset(at, [size](void* start) { munmap(start, size); });
        return at != MAP_FAILED;
      });
      if (mapped) return;
      if (bytes <= 64 << 10) throw std::system_error(ENOMEM, std::generic_category());
      for (Ring& ring : rings) ring.memory.reset();
    }
  }

  // A counter that only some CPUs have would count too little, so it is left out.
  void add_counter(const Counter& counter, bool leads, pid_t process) {
    std::vector<Descriptor> events;
    for (const Ring& ring : rings) {
      const Descriptor& event = events.emplace_back(open_event(counter, leads, process, ring.cpu));
      if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring.events[0].get()) != 0)
        return;
    }
    for (std::size_t i = 0; i < rings.size(); ++i)
      add_event(rings[i], counter, std::move(events[i]));
  }

  void read_sample(Fields fields, Recording& recording) {
    const auto counter = by_id.find(fields.next());
    if (counter == by_id.end()) return;
    CounterSample& sample = recording.samples.emplace_back();
    sample.process = fields.next<pid_t>();
    fields.next<pid_t>();
    sample.time_ns = fields.next();
    sample.counter = counter->second->name;
    sample.weight = counter->second->weight;
    if (counter->second->with_stack) {
      read_stack(fields, recording.samples.size() <= most_stack_copies, sample);
    }
  }

  // Every record but a sample ends with its process, thread, time and event.
  static void read_other(const perf_event_header& header, std::string_view body, Ring& ring,
                         Recording& recording) {
    constexpr std::size_t trailer_bytes = 24;
    if (body.size() < trailer_bytes) return;
    Fields trailer(body.substr(body.size() - trailer_bytes));
    const auto process = trailer.next<pid_t>();
    trailer.next<pid_t>();
    const auto time_ns = trailer.next();
    Fields fields(body);
    AddressChange change{.time_ns = time_ns, .process = fields.next<pid_t>()};
    change.parent = fields.next<pid_t>();

    const bool switches_in =
        header.type == PERF_RECORD_SWITCH && (header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0;
    if (switches_in) {
      ring.running = Slice{.process = process, .begin_ns = time_ns};
    } else if (header.type == PERF_RECORD_SWITCH || header.type == PERF_RECORD_EXIT) {
      if (ring.running && recording.slices.size() < most_slices) {
        recording.slices.push_back({ring.running->process, ring.running->begin_ns, time_ns,
                                    header.type == PERF_RECORD_EXIT});
      }
      ring.running.reset();
    } else if (header.type == PERF_RECORD_LOST) {
      ring.running.reset();
    } else if (header.type == PERF_RECORD_MMAP) {
      change.start = fields.next();
      change.size = fields.next();
      change.offset = fields.next();
      const std::string_view path = fields.take(body.size());
      change.path = path.substr(0, path.find('\0'));
      recording.changes.push_back(std::move(change));
    } else if (header.type == PERF_RECORD_FORK && change.process != change.parent) {
      change.kind = AddressChange::Kind::fork;
      recording.changes.push_back(std::move(change));
    } else if (header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) {
      change.kind = AddressChange::Kind::exec;
      recording.changes.push_back(std::move(change));
    }
  }

  std::string_view take_unread(const Ring& ring) {
    auto* control = static_cast<perf_event_mmap_page*>(ring.memory.get());
    const char* data = static_cast<const char*>(ring.memory.get()) + control->data_offset;
    const std::uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    const std::size_t start = control->data_tail % control->data_size;
    const std::size_t size = head - control->data_tail;
    const std::size_t before_wrap = std::min<std::size_t>(size, control->data_size - start);
    unread.assign(data + start, before_wrap).append(data, size - before_wrap);
    __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
    return unread;
  }
};

PerfEvents::PerfEvents(pid_t process, double period_seconds) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.counters = counters_for(period_seconds);
  for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
    Descriptor event = open_event(state.counters[0], true, process, cpu);
    if (!event && errno == ENODEV) continue;  // an offline CPU
    if (!event) throw std::system_error(errno, std::generic_category());
    state.add_event(state.rings.emplace_back(Ring{.cpu = cpu}), state.counters[0],
                    std::move(event));
  }
  if (state.rings.empty()) throw std::system_error(ENODEV, std::generic_category());
  state.map_rings();
  for (std::size_t i = 1; i < state.counters.size(); ++i)
    state.add_counter(state.counters[i], false, process);
}

PerfEvents::~PerfEvents() = default;

void PerfEvents::add_thread(pid_t thread) {
  state_->add_counter(state_->counters[0], true, thread);
}

void PerfEvents::drain(Recording& recording) {
  for (Ring& ring : state_->rings) {
    Fields records(state_->take_unread(ring));
    for (;;) {
      const auto header = records.next<perf_event_header>();
      if (header.size < sizeof header) break;
      const std::string_view body = records.take(header.size - sizeof header);
      if (header.type == PERF_RECORD_SAMPLE) {
        state_->read_sample(Fields(body), recording);
      } else {
        State::read_other(header, body, ring, recording);
      }
    }
  }
}

}  // namespace slowdiff
