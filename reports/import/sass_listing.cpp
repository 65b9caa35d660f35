#include "reports/import/sass_listing.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

using enum Operation;
using ImmediateUse = Immediate::Use;

constexpr std::uint32_t instruction_bytes = 16;

constexpr std::pair<Operation, std::string_view> mnemonics[] = {
    {integer,
     "IADD IADD3 VIADD IMAD IMUL LEA SHF SHL SHR LOP LOP3 PLOP3 PRMT SEL SGXT BMSK ISETP IMNMX "
     "VIMNMX VIMNMX3 VIADDMNMX IABS POPC FLO BREV IDP P2R R2P"},
    {half, "HADD2 HMUL2 HFMA2 HSET2 HSETP2 HMNMX2 VHMNMX"},
    {single, "FADD FMUL FFMA FADD2 FMUL2 FFMA2 FSET FSETP FSEL FMNMX FMNMX3 FCHK FSWZADD"},
    {double_precision, "DADD DMUL DFMA DSETP DMNMX"},
    {conversion, "F2F F2FP F2I F2IP I2F I2FP I2I I2IP FRND"},
    {special, "MUFU"},
    {branch, "BRA BRX JMP JMX CALL RET EXIT BSSY BSYNC BREAK"},
    {barrier, "BAR MEMBAR FENCE SYNCS"},
    {shuffle, "SHFL VOTE VOTEU MATCH REDUX"},
    {global_load, "LDG LD LDGSTS UTMALDG UBLKCP"},
    {global_store, "STG ST UTMASTG"},
    {shared_load, "LDS LDSM"},
    {shared_store, "STS STSM"},
    {atomic, "ATOM ATOMG ATOMS RED REDG"},
    {texture, "TEX TLD TLD4 SULD SUST"},
    {local, "LDL STL"}};

std::optional<Operation> listed_operation(std::string_view mnemonic) {
  static const auto by_name = [] {
    std::map<std::string_view, Operation> all;
    for (const auto& [operation, names] : mnemonics) {
      for (const std::string_view name : split(names, ' ')) all[name] = operation;
    }
    return all;
  }();
  const auto found = by_name.find(mnemonic);
  return found == by_name.end() ? std::nullopt : std::optional(found->second);
}

// "@P0 LDG.E.64 R2, desc[UR4][R6.64+0x10]"
struct Written {
  std::string_view mnemonic;  // without the U of one that runs once for a whole warp
  std::vector<std::string_view> modifiers, operands;

  explicit Written(std::string_view text) {
    if (text.starts_with('@')) text = trim(text.substr(std::min(text.find(' '), text.size())));
    const std::size_t end = std::min(text.find(' '), text.size());
    modifiers = split(text.substr(0, end), '.');
    mnemonic = modifiers.front();
    modifiers.erase(modifiers.begin());
    if (mnemonic.starts_with('U') && listed_operation(mnemonic.substr(1)))
      mnemonic.remove_prefix(1);
    for (const std::string_view operand : split(text.substr(end), ','))
      operands.push_back(trim(operand));
  }

  bool has(std::string_view modifier) const { return std::ranges::count(modifiers, modifier) > 0; }
  // A product of zeros, plus what is to be moved, is how a compiler moves on another pipe.
  bool multiplies_zeros() const {
    return operands.size() > 3 && operands[1].ends_with("RZ") && operands[2] == "RZ";
  }
  bool is_move() const {
    return is_among(mnemonic, {"MOV", "UMOV"}) ||
           (is_among(mnemonic, {"IMAD", "HFMA2"}) && (has("MOV") || multiplies_zeros()));
  }
  bool is_bookkeeping() const {
    return is_among(mnemonic, {"NOP", "DEPBAR", "YIELD", "WARPSYNC", "BMOV", "LEPC", "LDC", "ULDC",
                               "LDCU", "S2R", "S2UR", "CS2R", "R2UR"});
  }

  Operation operation() const {
    if (mnemonic.ends_with("MMA")) return tensor;
    if (has("F64") || has("RCP64H") || has("RSQ64H")) {
      if (listed_operation(mnemonic) != atomic) return double_precision;
    }
    return listed_operation(mnemonic).value_or(other);
  }

  int bytes() const {
    for (const auto& [modifier, size] : {std::pair{"256", 32},
                                         {"128", 16},
                                         {"64", 8},
                                         {"U16", 2},
                                         {"S16", 2},
                                         {"U8", 1},
                                         {"S8", 1}}) {
      if (has(modifier)) return size;
    }
    return 4;
  }
};

std::optional<std::uint32_t> integer_in(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  std::uint64_t value = 0;
  if (!text.starts_with("0x") ||
      std::from_chars(text.data() + 2, text.data() + text.size(), value, 16).ec != std::errc()) {
    return std::nullopt;
  }
  const auto bits = static_cast<std::uint32_t>(value ^ (value >> 32));
  return is_negative ? 0 - bits : bits;
}

std::optional<float> real_in(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() ||
      !(std::abs(value) <= std::numeric_limits<float>::max())) {
    return std::nullopt;
  }
  return static_cast<float>(value);
}

std::uint32_t half_bits(float value) {
  constexpr int least_exponent = -14, fraction_bits = 10;
  const int exponent = std::max(value == 0 ? least_exponent : std::ilogb(value), least_exponent);
  const long fraction = std::lround(std::ldexp(std::abs(value), fraction_bits - exponent));
  const long size = ((exponent - least_exponent) << fraction_bits) + fraction;
  return (std::signbit(value) ? 0x8000 : 0) | (size & 0x7fff);
}

std::vector<Immediate> moved_immediates(const Written& written) {
  const std::vector<std::string_view>& operands = written.operands;
  if (written.mnemonic == "HFMA2") {
    const auto high = real_in(operands[operands.size() - 2]), low = real_in(operands.back());
    if (!high || !low) return {};
    return {{half_bits(*high) << 16 | half_bits(*low), ImmediateUse::moved}};
  }
  const auto value = integer_in(operands.back());
  return value ? std::vector<Immediate>{{*value, ImmediateUse::moved}} : std::vector<Immediate>();
}

std::vector<Immediate> immediates_of(const Written& written, Operation operation) {
  // The compiler chooses a stack's slots, and a 1 that makes a sum of a product.
  if (operation == local || operation == branch || written.mnemonic == "PLOP3" ||
      (written.mnemonic == "IMAD" && (written.has("IADD") || written.has("X")))) {
    return {};
  }
  std::vector<Immediate> found;
  const ImmediateUse use = written.mnemonic == "ISETP"  ? ImmediateUse::bound
                           : written.mnemonic == "LOP3" ? ImmediateUse::mask
                                                        : ImmediateUse::integer;
  for (const std::string_view operand : written.operands) {
    if (operand.ends_with(']')) {
      const auto offset = integer_in(operand.substr(operand.rfind('+') + 1));
      const bool is_constants = contains(operand, "c[0x");
      if (offset && !is_constants) found.push_back({*offset, ImmediateUse::offset});
    } else if (const auto value = integer_in(operand)) {
      found.push_back({*value, use});
    } else if (const auto real = real_in(operand)) {
      found.push_back({std::bit_cast<std::uint32_t>(*real), ImmediateUse::real});
    }
  }
  // Its last is a truth table, which follows the order of the registers.
  if (written.mnemonic == "LOP3" && !found.empty()) found.pop_back();
  // A shift is the same as a factor or a divisor.
  if (is_among(written.mnemonic, {"SHF", "LEA"}) && !found.empty() && found.back().bits < 32)
    found.back().bits = 1U << found.back().bits;
  return found;
}

Instruction instruction_of(const Written& written) {
  const Operation operation = written.operation();
  if (operation == integer) return {operation};
  const bool has_width = operation >= global_load && operation <= shared_store;
  return {operation, std::string(written.mnemonic), has_width ? written.bytes() : 0};
}

}  // namespace

void SassListing::read_line(std::string_view line) {
  constexpr std::string_view section = ".text.";
  line = trim(line);
  if (line.starts_with(section) && line.ends_with(':')) {
    end_function();
    function_ =
        &functions_[std::string(line.substr(section.size(), line.size() - section.size() - 1))];
  } else if (line.starts_with("//## File \"")) {
    read_place(line);
  } else if (const std::size_t end = line.find("*/", 2);
             function_ != nullptr && line.starts_with("/*") && end != npos && line.ends_with(';')) {
    std::uint32_t address = 0;
    std::from_chars(line.data() + 2, line.data() + end, address, 16);
    read_instruction(address, trim(line.substr(end + 2, line.size() - end - 3)));
  }
}

// "//## File "a.cuh", line 8 inlined at "b.cu", line 2". A line for b.cu follows.
void SassListing::read_place(std::string_view line) {
  constexpr std::string_view between = "\", line ";
  if (std::exchange(tally_, nullptr) != nullptr) frames_.clear();
  const std::size_t start = line.find('"') + 1, end = line.find(between, start);
  if (end == npos) return;
  const std::string_view path = line.substr(start, end - start);
  auto file = files_.find(path);
  if (file == files_.end()) file = files_.emplace(path, frame_of_(std::string(path))).first;
  std::from_chars(line.data() + end + between.size(), line.data() + line.size(),
                  frames_.emplace_back(file->second).place.line);
}

void SassListing::read_instruction(std::uint32_t address, std::string_view text) {
  if (tally_ == nullptr) {
    const auto users = std::ranges::find_if(frames_, &PlacedFrame::is_users);
    tally_ = &(*function_)[users != frames_.end() ? *users
                           : frames_.empty()      ? PlacedFrame()
                                                  : frames_.back()];
  }
  if (text.empty()) return;
  const Written written(text);
  if (written.mnemonic == "CALL") return_addresses_.insert(address + instruction_bytes);
  if (written.is_bookkeeping()) return;
  if (written.is_move()) {
    for (const Immediate& moved : moved_immediates(written)) {
      // An assert passes its own line, which a comment above it changes.
      const bool is_its_line = std::ranges::any_of(frames_, [&](const PlacedFrame& frame) {
        return static_cast<std::uint32_t>(frame.place.line) == moved.bits;
      });
      if (moved.bits != 0 && !is_its_line) tally_->immediates[moved] = 1;
    }
    return;
  }
  const Instruction instruction = instruction_of(written);
  ++tally_->instructions[instruction];
  for (const Immediate& one : immediates_of(written, instruction.operation))
    ++tally_->immediates[one];
}

void SassListing::end_function() {
  if (function_ != nullptr) {
    for (auto& [frame, tally] : *function_) {
      for (const std::uint32_t address : return_addresses_)
        tally.immediates.erase({address, ImmediateUse::moved});
    }
  }
  return_addresses_.clear();
  frames_.clear();
  tally_ = nullptr;
}

std::map<std::string, CodeByLine> SassListing::finish() && {
  end_function();
  return std::move(functions_);
}

}  // namespace slowdiff
