#include "reports/model/places.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_sites_of_a_kind = 24;

// A line that holds a thousandth can be the cause of a change in a count.
std::size_t most_sites(Spent spent) {
  if (is_exact(spent)) return 3000;
  return spent > Spent::python_wall ? 100 : most_sites_of_a_kind;
}

// Null if there is none.
const PlacedFrame* nearest_of_users(const PlacedStack& stack) {
  const PlacedFrame* nearest = nullptr;
  for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
    const std::string& file = frame->place.file;
    if (!frame->is_users || (file.ends_with(".py") && is_framework_file(file))) continue;
    // Time is a package's own doing, but memory is held by whoever asked for it.
    const bool is_own = !contains(frame->path, "-packages/") && !file.starts_with('<');
    if (stack.spent <= Spent::python_wall || is_own) return &*frame;
    if (nearest == nullptr) nearest = &*frame;
  }
  return nearest == nullptr && is_exact(stack.spent) ? &stack.frames.back() : nearest;
}

}  // namespace

std::string Place::where() const {
  return line > 0 ? file + ":" + std::to_string(line) : file;
}

std::string Place::in_words() const {
  return file.empty() ? function : replaced(function, ".<locals>", "") + " (" + where() + ")";
}

std::string Place::python_frame() const {
  return function + " (" + file_name(file) + ")";
}

bool is_framework_file(const std::string& file) {
  constexpr std::string_view frameworks[] = {"torch", "triton", "functorch", "jax", "jaxlib"};
  return std::ranges::count(frameworks, file.substr(0, file.find_first_of("/."))) > 0;
}

std::vector<PlacedStack> merged(std::vector<PlacedStack> stacks) {
  const auto key = [](const PlacedStack& one) {
    return std::tie(one.spent, one.syscall, one.frames);
  };
  std::ranges::sort(stacks, {}, key);
  std::vector<PlacedStack> sums;
  for (PlacedStack& stack : stacks) {
    if (sums.empty() || key(sums.back()) != key(stack)) {
      sums.push_back(std::move(stack));
    } else {
      sums.back().amount += stack.amount;
      sums.back().samples += stack.samples;
    }
  }
  std::erase_if(sums, [](const PlacedStack& sum) { return sum.amount <= 0; });
  return sums;
}

std::vector<Site> sites_of(const std::vector<PlacedStack>& stacks) {
  std::map<std::tuple<Spent, std::string, Place, std::string>, double> amounts;
  for (const PlacedStack& stack : stacks) {
    const PlacedFrame* own = nearest_of_users(stack);
    if (own == nullptr) continue;
    const Place& leaf = stack.frames.back().place;
    const std::string name = is_exact(stack.spent)    ? ""
                             : is_python(stack.spent) ? leaf.python_frame()
                                                      : leaf.function;
    amounts[{stack.spent, stack.syscall, own->place, name}] += stack.amount;
  }
  std::vector<Site> sites;
  for (const auto& [key, amount] : amounts) {
    const auto& [spent, syscall, place, leaf] = key;
    sites.push_back({spent, syscall, place, leaf, amount});
  }
  std::ranges::stable_sort(sites, std::greater{}, &Site::amount);
  std::map<Spent, std::size_t> counts;
  std::erase_if(sites,
                [&](const Site& one) { return ++counts[one.spent] > most_sites(one.spent); });
  return sites;
}

}  // namespace slowdiff
