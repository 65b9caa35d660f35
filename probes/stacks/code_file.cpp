#include "probes/stacks/code_file.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include <cstdlib>
#include <unordered_map>

#include "probes/environment/libraries.hpp"
#include "probes/stacks/debug_info.hpp"
#include "probes/stacks/function_names.hpp"
#include "probes/stacks/symbol_table.hpp"
#include "reports/model/frames.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr int frame_register = 6;  // DWARF's numbers on x86-64
constexpr int stack_register = 7;

// Separate debug files are found by build id under /usr/lib/debug, and never through debuginfod.
const Dwfl_Callbacks local_files{.find_debuginfo = dwfl_build_id_find_debuginfo,
                                 .section_address = dwfl_offline_section_address};

std::optional<UnwindRule> rule_in(Dwarf_Frame* frame) {
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count != 1 ||
      operations[0].atom != DW_OP_bregx) {
    return std::nullopt;
  }
  const Dwarf_Word base = operations[0].number;
  if (base != frame_register && base != stack_register) return std::nullopt;
  UnwindRule rule{.from_frame_register = base == frame_register,
                  .top_offset = static_cast<std::int64_t>(operations[0].number2)};
  Dwarf_Op storage[3];
  if (dwarf_frame_register(frame, frame_register, storage, &operations, &count) == 0 &&
      count == 2 && operations[1].atom == DW_OP_plus_uconst) {
    rule.saved_frame_offset = static_cast<std::int64_t>(operations[1].number);
  }
  const int return_register = dwarf_frame_info(frame, nullptr, nullptr, nullptr);
  rule.outermost =
      dwarf_frame_register(frame, return_register, storage, &operations, &count) == 0 && count == 0;
  return rule;
}

}  // namespace

struct CodeFile::State {
  std::string library, unnamed;
  Dwfl* session = dwfl_begin(&local_files);
  Dwfl_Module* module = nullptr;
  Elf* elf = nullptr;
  std::optional<DebugInfo> debug;
  SymbolTable symbols;
  std::unordered_map<std::uint64_t, CodePlace> places;

  ~State() {
    debug.reset();
    dwfl_end(session);
  }

  std::optional<std::uint64_t> address_of(std::uint64_t file_offset) const {
    GElf_Phdr segment;
    for (int i = 0; elf != nullptr && gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
      if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz) {
        return file_offset - segment.p_offset + segment.p_vaddr;
      }
    }
    return std::nullopt;
  }

  std::optional<UnwindRule> rule_at(std::uint64_t address) const {
    Dwarf_Addr bias = 0;
    Dwarf_CFI* tables = dwfl_module_eh_cfi(module, &bias);
    Dwarf_Frame* frame = nullptr;
    if (tables == nullptr || dwarf_cfi_addrframe(tables, address, &frame) != 0) return std::nullopt;
    const std::optional<UnwindRule> rule = rule_in(frame);
    std::free(frame);
    return rule;
  }

  bool follows_syscall(std::uint64_t file_offset) const {
    std::size_t size = 0;
    const char* bytes = elf_rawfile(elf, &size);
    if (bytes == nullptr || file_offset > size) return false;
    const std::string_view before(bytes, file_offset);
    using namespace std::string_view_literals;
    return before.ends_with("\x0f\x05") || before.ends_with("\x01\x00\x00\xd4"sv);  // x86, Arm
  }
};

CodeFile::CodeFile(const std::string& path) : state_(std::make_unique<State>()) {
  State& state = *state_;
  const std::string file = file_name(path);
  if (path == "[vdso]") {
    state.library = "library.vdso";
  } else if (file.ends_with(".so") || contains(file, ".so.")) {
    state.library = library_key(path);
  }
  const bool is_file = path.starts_with('/') && !path.starts_with("//");
  state.unnamed = !state.library.empty() ? state.library.substr(state.library.find('.') + 1)
                  : is_file              ? file
                                         : "generated code";
  state.unnamed = "[" + state.unnamed + "]";
  if (!is_file || state.session == nullptr) return;
  state.module = dwfl_report_elf(state.session, file.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(state.session, nullptr, nullptr);
  GElf_Addr bias = 0;
  if (state.module != nullptr) state.elf = dwfl_module_getelf(state.module, &bias);
  if (state.elf == nullptr) return;
  state.symbols = SymbolTable(state.module, path);
  struct stat facts{};
  stat(path.c_str(), &facts);
  state.debug.emplace(state.elf, path, facts.st_mtime);
}

CodeFile::~CodeFile() = default;

const std::string& CodeFile::library() const {
  return state_->library;
}

const CodePlace& CodeFile::at(std::uint64_t file_offset) {
  const auto [found, is_new] = state_->places.try_emplace(file_offset);
  CodePlace& place = found->second;
  if (!is_new) return place;
  place.functions = {{.place = {state_->unnamed}}};
  const std::optional<std::uint64_t> address = state_->address_of(file_offset);
  if (!address) return place;
  const std::string_view symbol = state_->symbols.at(*address);
  if (!symbol.empty()) {
    const std::string name = function_name(std::string(symbol));
    place.functions = {{.place = {name}, .is_users = !is_runtime(name, state_->library)}};
  }
  if (!is_runtime("", state_->library)) state_->debug->describe(*address, place.functions);
  place.unwind = state_->rule_at(*address);
  place.follows_syscall = state_->follows_syscall(file_offset);
  return place;
}

}  // namespace slowdiff
