#include "storage/server/keepalive.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <filesystem>

#include "core/error.h"

namespace tammar::internal::storage {
namespace {

bool ListensOn(int descriptor, int port) {
  int is_listening = 0;
  socklen_t size = sizeof is_listening;
  getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &size);
  // An IPv4 address has its family and port in the same places.
  sockaddr_in6 address{};
  size = sizeof address;
  getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size);
  const bool is_ip = address.sin6_family == AF_INET || address.sin6_family == AF_INET6;
  return is_listening != 0 && is_ip && ntohs(address.sin6_port) == port;
}

}  // namespace

void DropSilentPeers(int port, int seconds) {
  // An accepted socket inherits the options of the one that listens.
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    if (!ListensOn(descriptor, port)) continue;
    const auto set = [&](int level, int option, int value) {
      if (setsockopt(descriptor, level, option, &value, sizeof value) != 0) {
        Fail(Fault::kIo, "cannot set a timeout on port ", port);
      }
    };
    const int probe_seconds = std::max(seconds / 4, 1);
    set(SOL_SOCKET, SO_KEEPALIVE, 1);
    set(IPPROTO_TCP, TCP_KEEPIDLE, probe_seconds);
    set(IPPROTO_TCP, TCP_KEEPINTVL, probe_seconds);
    set(IPPROTO_TCP, TCP_USER_TIMEOUT, seconds * 1000);
  }
}

}  // namespace tammar::internal::storage
