#include "net/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <memory>
#include <system_error>

#include "core/error.h"
#include "core/interrupt.h"

namespace tammar::internal {

Addresses ResolveHost(const std::string& host, const std::string& port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int lookup = getaddrinfo(host.c_str(), port.c_str(), &hints, &first);
  if (lookup != 0) throw NetworkError(NetworkError::Kind::kUnreachable, gai_strerror(lookup));
  return {first, freeaddrinfo};
}

// It delegates to the other constructor so that, if it throws, the destructor closes the socket.
Socket::Socket(const std::string& host, int port) : Socket() {
  constexpr std::chrono::seconds kConnectTimeout{5};
  const Addresses addresses = ResolveHost(host, Cat(port));
  int error = 0;
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor_ < 0) {
      error = errno;
      continue;
    }
    const int on = 1;
    setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const int result = connect(descriptor_, address->ai_addr, address->ai_addrlen);
    error = result == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
      error = ETIMEDOUT;
      socklen_t size = sizeof error;
      const bool has_ended = WaitFor(POLLOUT, kConnectTimeout);
      if (has_ended) getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &error, &size);
    }
    if (error == 0) return;
  }
  // A reset shows that the server was reached.
  const auto kind =
      error == ECONNRESET ? NetworkError::Kind::kBroken : NetworkError::Kind::kUnreachable;
  throw NetworkError(kind, std::generic_category().message(error));
}

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Socket::Send(std::string_view bytes, std::chrono::seconds timeout) {
  while (!bytes.empty()) {
    const ssize_t sent = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) WaitOrFail(POLLOUT, timeout);
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

size_t Socket::Receive(std::span<char> out, std::chrono::seconds timeout) {
  while (true) {
    const ssize_t received = recv(descriptor_, out.data(), out.size(), 0);
    if (received >= 0) return received;
    WaitOrFail(POLLIN, timeout);
  }
}

bool Socket::IsQuiet() const {
  pollfd watched{.fd = descriptor_, .events = POLLIN};
  return poll(&watched, 1, 0) == 0;
}

bool Socket::WaitFor(short events, std::chrono::seconds timeout) const {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  pollfd watched{.fd = descriptor_, .events = events};
  while (std::chrono::steady_clock::now() < deadline) {
    InterruptScope::Check();
    if (poll(&watched, 1, kInterruptInterval.count()) > 0) return true;
  }
  return false;
}

void Socket::WaitOrFail(short events, std::chrono::seconds timeout) const {
  if (errno != EAGAIN && errno != EINTR) {
    throw NetworkError(NetworkError::Kind::kBroken, std::generic_category().message(errno));
  }
  if (WaitFor(events, timeout)) return;
  throw NetworkError(NetworkError::Kind::kBroken,
                     Cat("the server was silent for ", timeout.count(), " seconds"));
}

}  // namespace tammar::internal
