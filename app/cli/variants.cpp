#include "app/cli/variants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "scenarios/settings.hpp"
#include "support/error.hpp"
#include "support/secrets.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t most_heads = 32;

void check_head_count(std::size_t count) {
  if (count <= most_heads) return;
  throw InputError(fmt::format(
      "ab compares up to {} heads with the base; give fewer, or sweep them with `slowdiff run`",
      most_heads));
}

Sides sides_by_commands(const Options& options, const std::string& head) {
  const auto plan = [&](const std::string& command) {
    if (command.ends_with(".json") && command.find(' ') == std::string::npos) {
      throw InputError(command + " is no command: slowdiff diff compares stored files, and a " +
                       "scenario needs --base and --head, or --git");
    }
    Options one = options;
    one.operands.clear();
    one.command = std::vector{command};
    one.name = options.name.value_or(head);
    return plan_side(one, PairSide::none);
  };
  return {{plan(options.operands[0]), plan(head)}, options.operands[0], head};
}

std::vector<Sides> planned_variants(const Options& options) {
  std::vector<Sides> variants;
  if (!options.base.empty() || !options.head.empty()) {
    for (const Options& one : one_head_each(options)) variants.push_back(sides_by_settings(one));
    return variants;
  }
  if (options.stmt) {
    throw InputError(
        "ab --stmt needs two sides: --base and --head, as in --base python=old/bin/python --head "
        "python=new/bin/python, or --git");
  }
  if (options.operands.size() < 2 || options.command) {
    throw InputError(
        "ab takes two commands, each in quotes, as in: slowdiff ab 'gzip -1 -c f' 'gzip -9 -c f'; "
        "or a scenario with --base and --head, or with --git");
  }
  check_head_count(options.operands.size() - 1);
  for (const std::string& head : std::span(options.operands).subspan(1))
    variants.push_back(sides_by_commands(options, head));
  return variants;
}

// A head's name stands for its case, unless it has several.
void add_variant(Sides variant, const std::string& label, PairedPlans& all) {
  const bool is_one_case = variant.plans.head.size() == 1 && variant.plans.base.size() == 1 &&
                           variant.plans.head[0].id == variant.plans.base[0].id &&
                           suite_of(variant.plans.head[0]) == nullptr;
  for (const auto& [own, joined] :
       {std::pair(&variant.plans.base, &all.base), {&variant.plans.head, &all.head}}) {
    for (CasePlan& plan : *own) {
      if (own == &variant.plans.base) plan.shared_id = is_one_case ? "base" : plan.id;
      plan.id = is_one_case ? label : fmt::format("{} ({})", plan.id, label);
      joined->push_back(std::move(plan));
    }
  }
}

}  // namespace

std::vector<Options> one_head_each(const Options& options) {
  std::vector<Options> heads{options};
  for (std::size_t i = 0; i < options.head.size(); ++i) {
    const std::string& typed = options.head[i];
    const std::string key = typed.substr(0, typed.find('=') + 1);
    // The base has one value, so a comma in it shows that commas belong to this key's values.
    const auto has_a_comma = [&](const std::string& of_base) {
      return of_base.starts_with(key) && contains(of_base, ",");
    };
    if (key.empty() || std::ranges::any_of(options.base, has_a_comma)) continue;
    std::vector<Options> product;
    for (const Options& head : heads) {
      for (const std::string& value : split_values(typed.substr(key.size()), true)) {
        product.emplace_back(head).head[i] = key + replaced(value, ",", "\\,");
        check_head_count(product.size());
      }
    }
    heads = std::move(product);
  }
  return heads;
}

Sides chosen_sides(const Options& options) {
  std::vector<Sides> variants = planned_variants(options);
  if (variants.size() > 1 && options.shard)
    throw InputError("--shard splits the cases of two sides; give one head, or leave it out");
  for (Sides& variant : variants) variant.plans = choose_pairs(options, std::move(variant.plans));
  if (variants.size() == 1) return std::move(variants[0]);

  Sides all{.base_name = variants[0].base_name,
            .head_name = fmt::format("{} others", variants.size())};
  std::set<std::string> labels;
  for (Sides& variant : variants) {
    const std::string name = known_secrets().masked(variant.head_name, Secrets::Kind::id);
    std::string label = name;
    for (int copy = 2; !labels.insert(label).second; ++copy)
      label = fmt::format("{} #{}", name, copy);
    add_variant(std::move(variant), label, all.plans);
  }
  return all;
}

}  // namespace slowdiff
