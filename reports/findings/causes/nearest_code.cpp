#include "reports/findings/causes/nearest_code.hpp"

#include <algorithm>
#include <map>

#include "reports/findings/causes/timed_stacks.hpp"

namespace slowdiff {
namespace {

struct Grown {
  Place place;
  double fast = 0, slow = 0;

  double growth() const { return slow - fast; }
};

// Functions by growth, each at its heaviest line. Lines move between versions, so they are
// compared only within a function.
std::vector<Grown> grown_places(const Profile& slow, const Profile& fast, const auto& counts) {
  std::map<std::string, Grown> functions;
  std::map<std::string, std::map<int, double>> lines;
  for (const Profile* profile : {&fast, &slow}) {
    for (const Site& site : profile->sites) {
      if (!counts(site)) continue;
      Grown& function = functions[site.place.function];
      function.place = site.place;
      (profile == &slow ? function.slow : function.fast) += site.amount;
      lines[site.place.function][site.place.line] += profile == &slow ? site.amount : -site.amount;
    }
  }
  std::vector<Grown> grown;
  for (auto& [name, function] : functions) {
    if (function.growth() <= 0 || is_interpreter_loop(name)) continue;
    function.place.line =
        std::ranges::max_element(lines[name], {}, [](auto& one) { return one.second; })->first;
    grown.push_back(function);
  }
  std::ranges::stable_sort(grown, std::greater{}, &Grown::growth);
  return grown;
}

std::optional<Place> leading_place(const std::vector<Grown>& grown) {
  double all = 0;
  for (const Grown& one : grown) all += one.growth();
  if (grown.empty() || grown[0].growth() < telling_share * all) return std::nullopt;
  return grown[0].place;
}

auto of_kind(Spent spent, const std::string& syscall = "") {
  return [=](const Site& site) { return site.spent == spent && site.syscall == syscall; };
}

}  // namespace

NearestCode::NearestCode(const Case& base, const Case& head, double sign)
    : slow_(profile_of(sign > 0 ? head : base)), fast_(profile_of(sign > 0 ? base : head)) {}

std::optional<Place> NearestCode::of_function(const std::string& function) const {
  return leading_place(grown_places(slow_, fast_, [&](const Site& site) {
    if (site.spent != Spent::python && site.spent != Spent::user) return false;
    return site.leaf == function || lies_in(site.place, function);
  }));
}

std::optional<Place> NearestCode::of_caller(const std::string& function) const {
  std::map<Place, double> lines;
  for (const PlacedStack& stack : slow_.placed) {
    if (stack.spent != Spent::python && stack.spent != Spent::user) continue;
    const auto frame = std::find_if(stack.frames.rbegin(), stack.frames.rend(), [&](auto& one) {
      return one.is_users && lies_in(one.place, function);
    });
    if (frame != stack.frames.rend()) lines[frame->place] += stack.amount;
  }
  return lines.empty() ? of_function(function) : heaviest(lines);
}

std::optional<Place> NearestCode::in_python(const std::string& folder) const {
  return leading_place(grown_places(slow_, fast_, [&](const Site& site) {
    return site.spent == Spent::python && site.place.file.starts_with(folder);
  }));
}

// Python's samples cover time in the kernel too, and its native stacks show only the interpreter.
std::optional<Place> NearestCode::of_calls(const std::string& syscall) const {
  if (!slow_.python_stacks.empty()) return in_python();
  return leading_place(grown_places(slow_, fast_, of_kind(Spent::syscall, syscall)));
}

std::optional<Place> NearestCode::of_page_faults() const {
  if (!slow_.python_stacks.empty()) return in_python();
  return leading_place(grown_places(slow_, fast_, of_kind(Spent::page_fault)));
}

std::optional<Place> NearestCode::of_wait(const std::string& syscall) const {
  if (slow_.python_stacks.empty() &&
      std::ranges::none_of(slow_.sites, of_kind(Spent::python_wall))) {
    return leading_place(grown_places(slow_, fast_, of_kind(Spent::wait, syscall)));
  }
  Profile fast{.sites = fast_.sites};
  // A side that hardly waits was sampled on the CPU alone.
  if (std::ranges::none_of(fast.sites, of_kind(Spent::python_wall))) {
    for (Site& site : fast.sites) {
      if (site.spent == Spent::python) site.spent = Spent::python_wall;
    }
  }
  std::vector<Grown> grown = grown_places(slow_, fast, of_kind(Spent::python_wall));
  if (grown.empty()) return std::nullopt;
  // A thread that waits for the one at fault waits as much longer, but it waited before too.
  const double most = grown[0].growth();
  std::erase_if(grown, [&](const Grown& one) { return one.growth() < dominant_share * most; });
  return std::ranges::min_element(grown, {}, &Grown::fast)->place;
}

bool lies_in(const std::optional<Place>& source, const std::string& function) {
  return source && (source->function == function || source->python_frame() == function);
}

std::string placed_name(const std::string& function, const std::optional<Place>& source) {
  return lies_in(source, function) ? source->in_words() : function;
}

void add_source(Finding& found, const std::optional<Place>& source) {
  if (!source) return;
  found.source = source;
  if (source->file == "<stmt>") return;
  found.message += ", from " + source->in_words();
}

}  // namespace slowdiff
