#include <sys/socket.h>

#include <cstdio>
#include <cstring>
#include <thread>

#include "kernels/builtins.hpp"
#include "kernels/common/placement.hpp"
#include "kernels/tcpstore/store.hpp"

namespace slowdiff::kernels {
namespace {

using namespace tcpstore;

constexpr std::size_t multi_set_keys = 16;
constexpr std::size_t value_bytes = 32;

// A server on a thread, and the client's end of the connection to it.
class Server {
 public:
  explicit Server(const Placement& placement) {
    auto [client, server] = connect_on_loopback();
    client_socket_ = std::move(client);
    thread_ = std::thread(run, std::move(server), placement);
  }

  ~Server() {
    shutdown(client_socket_.get(), SHUT_RDWR);
    thread_.join();
  }

  const File& client_socket() const { return client_socket_; }

 private:
  // A failure here closes the socket, which fails the client's next request.
  static void run(File socket, const Placement& placement) {
    try {
      placement.pin_helper(0);
      serve(socket);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "tcpstore server: %s\n", error.what());
    }
  }

  File client_socket_;
  std::thread thread_;
};

class Requests : public Workload {
 public:
  Requests(Query query, std::size_t buffer_bytes, const Placement& placement)
      : query_(query), server_(placement), client_(server_.client_socket(), buffer_bytes) {
    placement.pin_main();
    for (std::size_t i = 0; i < (query == Query::multi_set ? multi_set_keys : 1); ++i) {
      entries_.push_back({"rank/" + std::to_string(i), std::string(value_bytes, 'v')});
    }
    if (query == Query::get) client_.set(entries_.front());
  }

  void run(std::uint64_t calls) override {
    repeat(calls, [this] {
      if (query_ == Query::get) {
        received_ = client_.get(entries_.front().key);
        return;
      }
      change_values();
      query_ == Query::set ? client_.set(entries_.front()) : client_.multi_set(entries_);
    });
  }

  // Sets have no answer, so a get shows that the server has done them.
  void wait() override {
    if (query_ != Query::get) received_ = client_.get(entries_.front().key);
  }

  void verify() override {
    expect(entries_.front(), received_);
    for (const Entry& entry : entries_) expect(entry, client_.get(entry.key));
  }

 private:
  void change_values() {
    for (Entry& entry : entries_) {
      ++version_;
      std::memcpy(entry.value.data(), &version_, sizeof version_);
    }
  }

  static void expect(const Entry& entry, const std::string& value) {
    if (value == entry.value) return;
    throw std::runtime_error("wrong result: " + entry.key + " does not hold the last value set");
  }

  Query query_;
  Server server_;
  Client client_;
  std::vector<Entry> entries_;
  std::string received_;
  std::uint64_t version_ = 0;
};

}  // namespace

std::unique_ptr<Workload> tcpstore::make_cpu(Host host) {
  const auto query = host.choice<Query>("op", {"set", "get", "multi_set"});
  const bool buffered = host.text("send") == "buffered";
  host->set_work("items", query == Query::multi_set ? multi_set_keys : 1);
  return std::make_unique<Requests>(query, buffered ? host.count("buffer") : 0,
                                    Placement(host, host.text("placement") == "together"));
}

}  // namespace slowdiff::kernels
