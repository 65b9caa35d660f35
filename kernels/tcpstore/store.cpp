#include "kernels/tcpstore/store.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <unordered_map>

#include "kernels/common/workload.hpp"

namespace slowdiff::kernels::tcpstore {
namespace {

File tcp_socket() {
  return File(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
}

// With Nagle's algorithm, a request in several sends would wait for a delayed acknowledgement.
void send_at_once(const File& socket) {
  const int on = 1;
  checked(setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
}

}  // namespace

std::pair<File, File> connect_on_loopback() {
  const File listener = tcp_socket();
  File client = tcp_socket();
  sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* address = reinterpret_cast<sockaddr*>(&loopback);
  socklen_t length = sizeof loopback;
  if (bind(listener.get(), address, length) != 0 || listen(listener.get(), 1) != 0 ||
      getsockname(listener.get(), address, &length) != 0 ||
      connect(client.get(), address, length) != 0) {
    throw Skip(std::string("TCP on loopback does not work here: ") + std::strerror(errno));
  }
  File server(checked(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept4"));
  send_at_once(client);
  send_at_once(server);
  return {std::move(client), std::move(server)};
}

void serve(const File& socket) {
  std::unordered_map<std::string, std::string> values;
  Receiver in(socket);
  Sender out(socket, 64 << 10);
  while (!in.at_end()) {
    const Query query = in.query();
    if (query == Query::get) {
      out.text(values[in.text()]);
      out.flush();
      continue;
    }
    for (std::uint64_t left = query == Query::set ? 1 : in.number(); left != 0; --left) {
      const std::string key = in.text();
      values[key] = in.text();
    }
  }
}

bool Receiver::at_end() {
  if (unread_.empty()) {
    const ssize_t bytes =
        TEMP_FAILURE_RETRY(recv(socket_.get(), buffer_.data(), buffer_.size(), 0));
    unread_ = std::span(buffer_).first(checked(bytes, "recv"));
  }
  return unread_.empty();
}

void Receiver::take(void* out, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    if (at_end()) throw std::runtime_error("the store's connection closed within a message");
    const std::size_t count = std::min(bytes - done, unread_.size());
    std::memcpy(static_cast<char*>(out) + done, unread_.data(), count);
    unread_ = unread_.subspan(count);
    done += count;
  }
}

Query Receiver::query() {
  Query query{};
  take(&query, sizeof query);
  return query;
}

std::uint64_t Receiver::number() {
  std::uint64_t number = 0;
  take(&number, sizeof number);
  return number;
}

std::string Receiver::text() {
  std::string text(number(), '\0');
  take(text.data(), text.size());
  return text;
}

void Sender::text(const std::string& text) {
  number(text.size());
  field(text.data(), text.size());
}

void Sender::field(const void* data, std::size_t bytes) {
  waiting_.append(static_cast<const char*>(data), bytes);
  if (waiting_.size() >= capacity_) flush();
}

void Sender::flush() {
  socket_.send_all(waiting_.data(), waiting_.size());
  waiting_.clear();
}

void Client::set(const Entry& entry) {
  out_.query(Query::set);
  out_.text(entry.key);
  out_.text(entry.value);
  out_.flush();
}

void Client::multi_set(std::span<const Entry> entries) {
  out_.query(Query::multi_set);
  out_.number(entries.size());
  for (const Entry& entry : entries) {
    out_.text(entry.key);
    out_.text(entry.value);
  }
  out_.flush();
}

std::string Client::get(const std::string& key) {
  out_.query(Query::get);
  out_.text(key);
  out_.flush();
  return in_.text();
}

}  // namespace slowdiff::kernels::tcpstore
