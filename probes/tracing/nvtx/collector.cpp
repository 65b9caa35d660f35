// Records a program's NVTX ranges. NVTX loads it from NVTX_INJECTION64_PATH; it needs no GPU.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <initializer_list>
#include <map>
#include <mutex>
#include <string>

#include "probes/process/clock.hpp"
#include "probes/tracing/nvtx/step_range.hpp"
#include "probes/tracing/spool/spool.hpp"

namespace slowdiff {
namespace {

// The handle of a domain or a registered string points at one of these: a text and its number.
using Interned = std::pair<const std::string, std::uint32_t>;

// Programs use NVTX in their own static destructors, so none of this is ever destroyed.
constinit bool is_spooling = false;
constinit std::mutex interning;
constinit std::map<std::string, std::uint32_t>* domains = nullptr;
constinit std::map<std::string, std::uint32_t>* strings = nullptr;
constinit std::atomic<nvtxRangeId_t> last_range_id = 0;
constinit thread_local std::uint32_t cached_thread = 0;
// Only for the depth that push and pop return, so very many domains may share a slot.
constinit thread_local std::array<int, 64> depths{};

void append_utf8(std::string& text, std::uint32_t code) {
  if (code > 0x10FFFF) code = 0xFFFD;
  const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  constexpr std::array<std::uint32_t, 4> lead{0x00, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(lead[more] | code >> (6 * more));
  for (int byte = more - 1; byte >= 0; --byte) {
    text += static_cast<char>(0x80 | (code >> (6 * byte) & 0x3F));
  }
}

// A name in any of the forms that NVTX takes.
class Message {
 public:
  explicit Message(const char* text) noexcept { set(text); }
  explicit Message(const wchar_t* text) noexcept { set(text); }
  explicit Message(const nvtxEventAttributes_t* attributes) noexcept {
    if (!attributes) return;
    const nvtxMessageValue_t& value = attributes->message;
    if (attributes->messageType == NVTX_MESSAGE_TYPE_ASCII) set(value.ascii);
    if (attributes->messageType == NVTX_MESSAGE_TYPE_UNICODE) set(value.unicode);
    if (attributes->messageType == NVTX_MESSAGE_TYPE_REGISTERED && value.registered) {
      text_ = reinterpret_cast<const Interned*>(value.registered)->first;
    }
  }
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  std::string_view text() const { return text_; }

 private:
  void set(const char* text) noexcept {
    if (text) text_ = text;
  }

  void set(const wchar_t* text) noexcept {
    if (!text) return;
    try {
      for (; *text; ++text) append_utf8(converted_, static_cast<std::uint32_t>(*text));
      text_ = converted_;
    } catch (const std::bad_alloc&) {  // the range keeps its times, without a name
    }
  }

  std::string_view text_ = "(unnamed)";
  std::string converted_;
};

// Null, which NVTX takes for the default, if memory runs out.
Interned* intern(std::map<std::string, std::uint32_t>*& table, std::string_view text) noexcept {
  try {
    const std::lock_guard lock(interning);
    if (!table) table = new std::map<std::string, std::uint32_t>;
    return &*table->try_emplace(std::string(text), table->size() + 1).first;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

std::uint32_t number_of(nvtxDomainHandle_t domain) {
  return domain ? reinterpret_cast<const Interned*>(domain)->second : 0;
}

void record(RecordKind kind, std::uint64_t amount, std::string_view text = {}) {
  step_range::observe(kind, amount, text);
  if (!is_spooling) return;
  if (cached_thread == 0) cached_thread = static_cast<std::uint32_t>(syscall(SYS_gettid));
  spool::append(
      {.kind = kind, .start_ns = monotonic_ns(), .amount = amount, .place = cached_thread}, text);
}

template <class Name>
int push(nvtxDomainHandle_t domain, Name name) noexcept {
  record(RecordKind::push, number_of(domain), Message(name).text());
  return depths[number_of(domain) % depths.size()]++;
}

int pop(nvtxDomainHandle_t domain) noexcept {
  int& depth = depths[number_of(domain) % depths.size()];
  if (depth == 0) return -1;
  record(RecordKind::pop, number_of(domain));
  return --depth;
}

template <class Name>
nvtxRangeId_t start(nvtxDomainHandle_t /*domain*/, Name name) noexcept {
  const nvtxRangeId_t id = ++last_range_id;
  record(RecordKind::range_start, id, Message(name).text());
  return id;
}

void end(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t id) noexcept {
  record(RecordKind::range_end, id);
}

template <class Name>
void mark(nvtxDomainHandle_t /*domain*/, Name name) noexcept {
  record(RecordKind::mark, 0, Message(name).text());
}

template <class Name>
void name_thread(std::uint32_t thread, Name name) noexcept {
  if (!is_spooling) return;
  // Some programs pass the low half of pthread_self where NVTX asks for the kernel's id.
  if (thread == static_cast<std::uint32_t>(pthread_self())) {
    thread = static_cast<std::uint32_t>(syscall(SYS_gettid));
  }
  spool::append({.kind = RecordKind::thread_name, .place = thread}, Message(name).text());
}

template <class Name>
nvtxStringHandle_t register_string(nvtxDomainHandle_t /*domain*/, Name text) noexcept {
  return reinterpret_cast<nvtxStringHandle_t>(intern(strings, Message(text).text()));
}

template <class Name>
nvtxDomainHandle_t create_domain(Name name) noexcept {
  return reinterpret_cast<nvtxDomainHandle_t>(intern(domains, Message(name).text()));
}

// NVTX's older calls are its newer ones without the domain.
template <auto function, class... Arguments>
auto in_default_domain(Arguments... arguments) noexcept {
  return function(nullptr, arguments...);
}

struct Hook {
  template <class Function>
  Hook(unsigned callback, Function* handler)
      : id(callback), function(reinterpret_cast<NvtxFunctionPointer>(handler)) {}

  unsigned id;
  NvtxFunctionPointer function;
};

bool install(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module,
             std::initializer_list<Hook> hooks) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (!callbacks.GetModuleFunctionTable(module, &table, &size) || !table) return false;
  for (const Hook& hook : hooks) {
    if (hook.id < size && table[hook.id]) *table[hook.id] = hook.function;
  }
  return true;
}

bool install_hooks(const NvtxExportTableCallbacks& callbacks) {
  using Ex = const nvtxEventAttributes_t*;
  using A = const char*;
  using W = const wchar_t*;
  // The first version of NVTX has no domains, so this may fail.
  install(callbacks, NVTX_CB_MODULE_CORE2,
          {{NVTX_CBID_CORE2_DomainMarkEx, &mark<Ex>},
           {NVTX_CBID_CORE2_DomainRangeStartEx, &start<Ex>},
           {NVTX_CBID_CORE2_DomainRangeEnd, &end},
           {NVTX_CBID_CORE2_DomainRangePushEx, &push<Ex>},
           {NVTX_CBID_CORE2_DomainRangePop, &pop},
           {NVTX_CBID_CORE2_DomainRegisterStringA, &register_string<A>},
           {NVTX_CBID_CORE2_DomainRegisterStringW, &register_string<W>},
           {NVTX_CBID_CORE2_DomainCreateA, &create_domain<A>},
           {NVTX_CBID_CORE2_DomainCreateW, &create_domain<W>}});
  return install(callbacks, NVTX_CB_MODULE_CORE,
                 {{NVTX_CBID_CORE_MarkEx, &in_default_domain<mark<Ex>, Ex>},
                  {NVTX_CBID_CORE_MarkA, &in_default_domain<mark<A>, A>},
                  {NVTX_CBID_CORE_MarkW, &in_default_domain<mark<W>, W>},
                  {NVTX_CBID_CORE_RangeStartEx, &in_default_domain<start<Ex>, Ex>},
                  {NVTX_CBID_CORE_RangeStartA, &in_default_domain<start<A>, A>},
                  {NVTX_CBID_CORE_RangeStartW, &in_default_domain<start<W>, W>},
                  {NVTX_CBID_CORE_RangeEnd, &in_default_domain<end, nvtxRangeId_t>},
                  {NVTX_CBID_CORE_RangePushEx, &in_default_domain<push<Ex>, Ex>},
                  {NVTX_CBID_CORE_RangePushA, &in_default_domain<push<A>, A>},
                  {NVTX_CBID_CORE_RangePushW, &in_default_domain<push<W>, W>},
                  {NVTX_CBID_CORE_RangePop, &in_default_domain<pop>},
                  {NVTX_CBID_CORE_NameOsThreadA, &name_thread<A>},
                  {NVTX_CBID_CORE_NameOsThreadW, &name_thread<W>}});
}

bool start_recording() {
  is_spooling = spool::open(RecordKind::nvtx_opened);
  if (!step_range::open() && !is_spooling) return false;
  pthread_atfork([] { interning.lock(); }, [] { interning.unlock(); },
                 [] {
                   interning.unlock();
                   cached_thread = 0;
                 });
  std::atexit([] { record(RecordKind::finished, 0); });
  return true;
}

}  // namespace
}  // namespace slowdiff

// Called once for the program, and again for each of its libraries that uses NVTX.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t get_export_table) noexcept {
  static const bool recording = slowdiff::start_recording();
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
  return recording && callbacks && slowdiff::install_hooks(*callbacks);
}
