#include "kernels/common/posix.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "kernels/common/workload.hpp"

namespace slowdiff::kernels {
namespace {

// Repeats `transfer(bytes done)`, and gives false if that reaches the end of the file.
template <class Transfer>
bool transfer_all(std::size_t bytes, const char* call, Transfer transfer) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t moved = transfer(done);
    if (moved == 0) return false;
    if (moved < 0 && errno == EINTR) continue;
    done += checked(moved, call);
  }
  return true;
}

}  // namespace

void throw_errno(const char* call) {
  throw std::system_error(errno, std::generic_category(), call);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool File::read_all(void* data, std::size_t bytes) const {
  return transfer_all(bytes, "read", [&](std::size_t done) {
    const ssize_t moved = read(descriptor_, static_cast<char*>(data) + done, bytes - done);
    return moved < 0 && errno == ECONNRESET ? 0 : moved;
  });
}

void File::write_all(const void* data, std::size_t bytes) const {
  transfer_all(bytes, "write", [&](std::size_t done) {
    return write(descriptor_, static_cast<const char*>(data) + done, bytes - done);
  });
}

void File::send_all(const void* data, std::size_t bytes) const {
  transfer_all(bytes, "send", [&](std::size_t done) {
    return send(descriptor_, static_cast<const char*>(data) + done, bytes - done, MSG_NOSIGNAL);
  });
}

void Unmap::operator()(std::uint8_t* data) const {
  munmap(data, bytes);
}

Mapping reserve_memory(std::size_t bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) {
    throw Skip("cannot reserve " + std::to_string(bytes >> 20) +
               " MiB of address space; see ulimit -v and vm.overcommit_memory");
  }
  return {static_cast<std::uint8_t*>(data), Unmap{bytes}};
}

Mapping map_shared(std::size_t bytes, int descriptor) {
  const int flags = MAP_SHARED | (descriptor < 0 ? MAP_ANONYMOUS : 0);
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  if (data == MAP_FAILED) throw_errno("mmap");
  return {static_cast<std::uint8_t*>(data), Unmap{bytes}};
}

}  // namespace slowdiff::kernels
