#include "probes/process/message.hpp"

#include <array>
#include <charconv>

#include "support/strings.hpp"

namespace slowdiff {

std::string encode_message(const Message& message) {
  std::string line;
  for (const std::string& word : message) {
    if (&word != message.data()) line += ' ';
    line += replaced(replaced(replaced(word, "%", "%25"), " ", "%20"), "\n", "%0A");
  }
  return line + '\n';
}

Message decode_message(std::string_view line) {
  Message message(1);
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == ' ') {
      message.emplace_back();
    } else if (line[i] == '%' && i + 2 < line.size()) {
      unsigned code = 0;
      std::from_chars(line.data() + i + 1, line.data() + i + 3, code, 16);
      message.back() += static_cast<char>(code);
      i += 2;
    } else {
      message.back() += line[i];
    }
  }
  return message;
}

Message take_message(std::string& buffer) {
  const std::size_t end = buffer.find('\n');
  if (end == std::string::npos) return {};
  Message message = decode_message(std::string_view(buffer).substr(0, end));
  buffer.erase(0, end + 1);
  return message;
}

std::string number_word(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

double number_at(const Message& message, std::size_t index) {
  double number = 0;
  if (index < message.size()) {
    std::from_chars(message[index].data(), message[index].data() + message[index].size(), number);
  }
  return number;
}

}  // namespace slowdiff
