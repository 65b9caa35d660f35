#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "app/git/checkout.hpp"
#include "app/runner/paired_run.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {

// Links what a case runs anew for each of its pairs, with its code and data at other addresses. No
// layout is used twice, so pairs stay independent, and their interval holds what layout can do.
//
// A case's first pair runs what the build made, and shows which files it opens.
class Layouts final : public RoundObserver {
 public:
  Layouts(const Checkout& base, const Checkout& head);

  void before_round(const std::string& id) override;
  void after_round(const std::string& id) override;
  // Puts back what the build made.
  void after_last_round() override;

  // Why that case ran in one layout; "" if it did not, or if both sides ran the same machine code.
  std::string why_fixed(const std::string& id) const;

 private:
  struct Program {
    Link link;           // only its output, if no linker wrote it
    std::string folder;  // its own, for the build's file and the next layout
    int side = 0;
    bool is_replaced = false;
    bool is_reproduced = false;

    std::string next() const;
    std::string built() const { return folder + ".built"; }
  };
  struct Use {
    std::vector<Program*> programs;  // that get other layouts
    std::string why_fixed;           // some other one does not
  };

  void add_programs(const Checkout& checkout, int side);
  static bool differ_between_sides(const std::vector<Program*>& programs);
  std::vector<Program*> take_opened();
  std::string why_not_reproduced(const std::vector<Program*>& programs, double seconds);
  bool make_pads();
  bool link_all(const std::vector<Program*>& programs, bool with_pads, double seconds);
  static bool install(Program& program);

  std::deque<Program> programs_;
  std::array<std::string, 2> scratch_;
  Descriptor openings_;
  std::map<int, std::string> watched_folders_;
  std::map<std::string, Use> uses_;  // by case
  std::vector<std::string> pads_;
  double round_start_ = 0;
  std::mt19937_64 random_{std::random_device()()};
};

}  // namespace slowdiff
