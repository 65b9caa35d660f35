// A key-value store over TCP. A request is its query's byte, then strings that each follow their
// length; multi_set has the number of pairs first. Only `get` is answered.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernels/common/posix.hpp"

namespace slowdiff::kernels::tcpstore {

enum class Query : std::uint8_t { set, get, multi_set };

struct Entry {
  std::string key, value;
};

// The client's and the server's socket of a new connection on loopback.
std::pair<File, File> connect_on_loopback();

// Answers requests until the client closes. Throws if the connection breaks.
void serve(const File& socket);

// Reads as much as has arrived, and hands it out field by field.
class Receiver {
 public:
  explicit Receiver(const File& socket) : socket_(socket), buffer_(64 << 10) {}

  bool at_end();
  Query query();
  std::uint64_t number();
  std::string text();

 private:
  void take(void* out, std::size_t bytes);

  const File& socket_;
  std::vector<char> buffer_;
  std::span<const char> unread_;
};

// Holds fields back until `capacity` bytes are waiting. With 0, each is a system call of its own.
class Sender {
 public:
  Sender(const File& socket, std::size_t capacity) : socket_(socket), capacity_(capacity) {}

  void query(Query query) { field(&query, sizeof query); }
  void number(std::uint64_t number) { field(&number, sizeof number); }
  void text(const std::string& text);
  void flush();

 private:
  void field(const void* data, std::size_t bytes);

  const File& socket_;
  std::size_t capacity_;
  std::string waiting_;
};

class Client {
 public:
  Client(const File& socket, std::size_t buffer_bytes) : out_(socket, buffer_bytes), in_(socket) {}

  void set(const Entry& entry);
  void multi_set(std::span<const Entry> entries);
  // Empty for a key that was never set.
  std::string get(const std::string& key);

 private:
  Sender out_;
  Receiver in_;
};

}  // namespace slowdiff::kernels::tcpstore
