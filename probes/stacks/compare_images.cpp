// This decodes no instructions. Whatever it cannot account for is a change, so it errs only in
// calling the same code different.

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "probes/stacks/program_image.hpp"

namespace slowdiff {
namespace {

using Addresses = std::array<std::uint64_t, 2>;  // in the base, and in the head
using ImageSymbol = ProgramImage::Symbol;

constexpr std::size_t shortest_constant = 8, longest_constant = 4096;

const ProgramImage::Section* section_at(const ProgramImage& image, std::uint64_t address) {
  const auto found = std::ranges::find_if(
      image.sections, [&](const auto& section) { return address - section.start < section.size; });
  return found == image.sections.end() ? nullptr : &*found;
}

std::string_view bytes_at(const ProgramImage& image, std::uint64_t address, std::uint64_t size) {
  const ProgramImage::Section* section = section_at(image, address);
  if (section == nullptr || address - section->start > section->bytes.size()) return {};
  return std::string_view(section->bytes).substr(address - section->start, size);
}

const ImageSymbol* symbol_at(const ProgramImage& image, std::uint64_t address) {
  const auto after = std::ranges::upper_bound(image.symbols, address, {}, &ImageSymbol::start);
  if (after == image.symbols.begin()) return nullptr;
  const ImageSymbol& symbol = after[-1];
  return address - symbol.start < std::max<std::uint64_t>(symbol.size, 1) ? &symbol : nullptr;
}

std::uint64_t signed_word(std::string_view bytes, std::size_t at) {
  std::int32_t word = 0;
  std::memcpy(&word, bytes.data() + at, sizeof word);
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(word));
}

class ImageComparer {
 public:
  ImageComparer(const ProgramImage& base, const ProgramImage& head) : images_{&base, &head} {}

  bool are_same(const ImageSymbol& base, const ImageSymbol& head) const {
    const std::array bytes{bytes_at(*images_[0], base.start, base.size),
                           bytes_at(*images_[1], head.start, head.size)};
    if (base.size != head.size || bytes[0].size() != bytes[1].size()) return false;
    const Addresses starts{base.start, head.start};
    for (std::size_t at = 0; at < bytes[0].size(); ++at) {
      if (base.is_function && !keeps_its_target(bytes, starts, at)) return false;
      if (bytes[0][at] == bytes[1][at]) continue;
      const std::optional<std::size_t> field = address_over(bytes, starts, at, base.is_function);
      if (!field) return false;
      at = *field + 3;
    }
    return true;
  }

 private:
  using Bytes = std::array<std::string_view, 2>;

  static Addresses sums(const Bytes& bytes, std::size_t at, const Addresses& origins) {
    return {origins[0] + signed_word(bytes[0], at), origins[1] + signed_word(bytes[1], at)};
  }

  // The start of a field of four bytes that covers `at`, and leads to the same thing.
  std::optional<std::size_t> address_over(const Bytes& bytes, const Addresses& starts,
                                          std::size_t at, bool is_code) const {
    for (std::size_t field = at - std::min<std::size_t>(at, 3);
         field <= at && field + 4 <= bytes[0].size(); ++field) {
      if (bytes[0].substr(field, at - field) != bytes[1].substr(field, at - field)) continue;
      // A distance counts from the end of its instruction, which an operand may follow.
      for (const std::size_t end : {field + 4, field + 5, field + 8}) {
        if (is_code && can_be_distance(bytes[0], field) &&
            lead_alike(sums(bytes, field, {starts[0] + end, starts[1] + end}))) {
          return field;
        }
      }
      // Only code that is linked at a fixed address holds one. Elsewhere it is a small number.
      const bool can_be_address = is_code ? is_fixed() : field % 8 == 0;
      if (can_be_address && lead_alike(sums(bytes, field, {0, 0}))) return field;
    }
    return std::nullopt;
  }

  static bool follows_relative_operand(std::string_view code, std::size_t field) {
    return field > 0 && (code[field - 1] & 0xc7) == 0x05;
  }

  // After a call, a jump, or an operand that is relative to the instruction.
  static bool can_be_distance(std::string_view code, std::size_t field) {
    if (field == 0) return false;
    const int last = code[field - 1] & 0xff;
    return last == 0xe8 || last == 0xe9 || follows_relative_operand(code, field) ||
           (field > 1 && code[field - 2] == 0x0f && (last & 0xf0) == 0x80);
  }

  // Another constant or function may lie at the same distance, which leaves the bytes as they were.
  bool keeps_its_target(const Bytes& bytes, const Addresses& starts, std::size_t at) const {
    const bool is_distance = can_be_distance(bytes[0], at);
    if (at + 4 > bytes[0].size() || (!is_distance && !is_fixed())) return true;
    const Addresses targets = sums(
        bytes, at, is_distance ? Addresses{starts[0] + at + 4, starts[1] + at + 4} : Addresses{});
    const ProgramImage::Section* section = section_at(*images_[0], targets[0]);
    const ImageSymbol* symbol = symbol_at(*images_[0], targets[0]);
    const bool is_target = symbol != nullptr ? symbol->start == targets[0]
                                             : section != nullptr && section->is_constant;
    return !is_target || lead_alike(targets);
  }

  bool is_same_symbol(const Addresses& targets) const {
    const ImageSymbol *base = symbol_at(*images_[0], targets[0]),
                      *head = symbol_at(*images_[1], targets[1]);
    return base != nullptr && head != nullptr && base->name == head->name &&
           targets[0] - base->start == targets[1] - head->start;
  }

  bool lead_alike(const Addresses& targets) const {
    const ProgramImage::Section *base = section_at(*images_[0], targets[0]),
                                *head = section_at(*images_[1], targets[1]);
    if (is_same_symbol(targets)) return true;
    const bool is_nameless = base != nullptr && head != nullptr && base->name == head->name &&
                             symbol_at(*images_[0], targets[0]) == nullptr;
    if (is_nameless && base->is_constant) return hold_alike(targets);
    // A loop over an array ends at the address after it, which is that of whatever follows.
    return is_same_symbol({targets[0] - 1, targets[1] - 1}) ||
           (is_nameless && targets[0] - base->start == targets[1] - head->start);
  }

  // A constant without a symbol is a number, a text, or the table of a switch.
  bool hold_alike(const Addresses& targets) const {
    const Bytes bytes{bytes_at(*images_[0], targets[0], longest_constant),
                      bytes_at(*images_[1], targets[1], longest_constant)};
    const std::size_t common = std::min(bytes[0].size(), bytes[1].size());
    const std::size_t size = std::min(common, std::max(shortest_constant, bytes[0].find('\0')));
    if (bytes[0].substr(0, size) == bytes[1].substr(0, size)) return true;
    return common >= 4 &&
           (is_same_symbol(sums(bytes, 0, targets)) || is_same_symbol(sums(bytes, 0, {0, 0})));
  }

  // Code that may be loaded anywhere is linked at address 0.
  bool is_fixed() const {
    constexpr std::uint64_t lowest_fixed_address = 0x200000;
    return !images_[0]->sections.empty() && images_[0]->sections[0].start >= lowest_fixed_address;
  }

  std::array<const ProgramImage*, 2> images_;
};

}  // namespace

MachineCodeDiff compare_images(const ProgramImage& base, const ProgramImage& head) {
  // Several files may each have a static function of one name.
  std::map<std::string, std::array<std::vector<const ImageSymbol*>, 2>> namesakes;
  for (const ImageSymbol& symbol : base.symbols) namesakes[symbol.name][0].push_back(&symbol);
  for (const ImageSymbol& symbol : head.symbols) namesakes[symbol.name][1].push_back(&symbol);
  const ImageComparer comparer(base, head);
  MachineCodeDiff diff;
  for (const auto& [name, sides] : namesakes) {
    if (sides[0].empty() || sides[1].empty()) continue;
    const bool is_same = std::ranges::equal(sides[0], sides[1], [&](auto* one, auto* other) {
      return comparer.are_same(*one, *other);
    });
    if (!is_same) {
      diff.changed.insert(name);
    } else if (sides[0][0]->is_function) {
      diff.same[name] = static_cast<std::int64_t>(sides[1][0]->start - sides[0][0]->start);
    }
  }
  // A constructor runs though nothing calls it.
  const auto constructors = [](const ProgramImage& image) {
    const auto found =
        std::ranges::find(image.sections, ".init_array", &ProgramImage::Section::name);
    return found == image.sections.end() ? 0 : found->size;
  };
  if (constructors(base) != constructors(head)) diff.changed.insert(".init_array");
  return diff;
}

}  // namespace slowdiff
