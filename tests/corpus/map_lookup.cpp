// cause: hot_function shop::Catalogue::find
#include <algorithm>
#include <string>
#include <vector>

#include "common.h"

namespace shop {

struct Catalogue {
  std::vector<std::string> names;

  NAMED bool find(const std::string& name) const {
    if (SLOW) return std::find(names.begin(), names.end(), name) != names.end();
    return std::binary_search(names.begin(), names.end(), name);
  }
};

}  // namespace shop

int main() {
  shop::Catalogue catalogue;
  for (int i = 0; i < 2000; ++i) catalogue.names.push_back(std::to_string(100000 + i));
  usual_work();
  for (const std::string& name : catalogue.names) sink = catalogue.find(name);
}
