#include "app/environments/culprit_search.hpp"

#include <map>
#include <optional>

namespace slowdiff {
namespace {

class CulpritSearch {
 public:
  explicit CulpritSearch(const std::function<MixOutcome(const Subset&)>& test) : test_(test) {}

  // The shortest slow run of differences from the first ends in a culprit. Any others lie before
  // it.
  Subset run(std::size_t count) {
    for (std::size_t slow = count; slow > 0;) {
      std::size_t good = 0;
      while (const std::optional<std::size_t> middle = runnable_between(good, slow)) {
        (outcome(with_first(*middle)) == MixOutcome::slow ? slow : good) = *middle;
      }
      // Where all between are broken, they depend on each other.
      const Subset group = range(good, slow);
      found_.insert(group.begin(), group.end());
      slow = outcome(found_) == MixOutcome::slow ? 0 : good;
      has_groups_ |= group.size() > 1;
    }
    if (!has_groups_) return found_;
    for (const std::size_t member : found_) {
      if (outcome({member}) == MixOutcome::slow) return {member};
    }
    for (const std::size_t member : Subset(found_)) {
      Subset others = found_;
      others.erase(member);
      if (!others.empty() && outcome(others) == MixOutcome::slow) found_ = std::move(others);
    }
    return found_;
  }

 private:
  static Subset range(std::size_t first, std::size_t end) {
    Subset indices;
    while (first < end) indices.insert(first++);
    return indices;
  }

  Subset with_first(std::size_t count) const {
    Subset taken = range(0, count);
    taken.insert(found_.begin(), found_.end());
    return taken;
  }

  // The nearest to the middle.
  std::optional<std::size_t> runnable_between(std::size_t low, std::size_t high) {
    const std::size_t middle = (low + high) / 2;
    for (std::size_t away = 0; away <= high - middle; ++away) {
      for (const std::size_t at : {middle - away, middle + away}) {
        if (low < at && at < high && outcome(with_first(at)) != MixOutcome::broken) return at;
      }
    }
    return std::nullopt;
  }

  MixOutcome outcome(const Subset& taken) {
    const auto known = outcomes_.find(taken);
    return known != outcomes_.end() ? known->second : outcomes_[taken] = test_(taken);
  }

  const std::function<MixOutcome(const Subset&)>& test_;
  std::map<Subset, MixOutcome> outcomes_;
  Subset found_;
  bool has_groups_ = false;
};

}  // namespace

Subset find_culprits(std::size_t count, const std::function<MixOutcome(const Subset&)>& test) {
  return CulpritSearch(test).run(count);
}

}  // namespace slowdiff
