#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace slowdiff {

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  void close();

 private:
  int number_ = -1;
};

struct Pipe {
  Descriptor read, write;
};

// These close on exec, and throw std::system_error.
Pipe make_pipe();
std::pair<Descriptor, Descriptor> make_socket_pair();
Descriptor make_memory_file(std::string_view content = {});

// False, with errno set, if not all of it was written.
bool write_all(int descriptor, std::string_view bytes);
std::string read_to_end(int descriptor);
std::optional<std::string> read_file(const std::string& path);

}  // namespace slowdiff
