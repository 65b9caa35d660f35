#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/model/report.hpp"

namespace slowdiff {

// Throws InputError unless the shards that it is given are all those of one run of one suite.
class ShardCheck {
 public:
  ShardCheck(Shard first, std::string file)
      : first_(std::move(first)), first_file_(std::move(file)) {}

  void add(const std::vector<Shard>& shards, const std::string& file);
  void refuse_missing() const;

 private:
  struct Setting {
    std::string value, file;
  };

  void add(const Shard& shard, const std::string& file);
  void refuse_other_settings(const Shard& shard, const std::string& file);

  Shard first_;
  std::string first_file_;
  std::map<int, std::string> files_;
  std::map<std::string, Setting> settings_;  // as the first shard that has each gave it
};

}  // namespace slowdiff
