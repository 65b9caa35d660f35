// Parses an array of many small objects, and frees it.

#include <nlohmann/json.hpp>
#include <string>

int main() {
  std::string text = "[";
  for (int row = 0; row < 4000; ++row) text += R"({"id": 1, "tags": ["a", "b"]},)";
  return nlohmann::json::parse(text + "0]").empty() ? 1 : 0;
}
