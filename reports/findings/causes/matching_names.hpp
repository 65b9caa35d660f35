#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/model/profile.hpp"

namespace slowdiff {

// A C++ name without what differs between versions of one function: template arguments, ABI tags
// and versioned namespaces. "fmt::v8::write<char>" is "fmt::write".
std::string versionless(const std::string& name);

// The head's name for each of the base's functions that only differs from it in those.
std::map<std::string, std::string> matching_names(const std::vector<SampledStack>& base,
                                                  const std::vector<SampledStack>& head);

}  // namespace slowdiff
