#include "net/accepted_connection.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "core/error.h"

namespace tammar::internal {
namespace {

struct SocketEnd {
  std::string host;
  int port = -1;
};

// `name` is getsockname or getpeername. Anything but an IP socket has no port.
SocketEnd EndOf(int descriptor, decltype(getsockname)* name) {
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  const int result = name(descriptor, generic, &size);
  if (result != 0) return {};
  if (address.sin6_family != AF_INET && address.sin6_family != AF_INET6) return {};
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(generic, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  std::string_view host = text.data();
  // A socket for both versions sees an IPv4 peer under this prefix.
  constexpr std::string_view kMapped = "::ffff:";
  if (host.starts_with(kMapped)) host.remove_prefix(kMapped.size());
  // An IPv4 address has its port in the same place.
  return {std::string(host.substr(0, host.find('%'))), ntohs(address.sin6_port)};
}

std::vector<int> SocketsOn(int port) {
  std::vector<int> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    if (EndOf(descriptor, getsockname).port == port) found.push_back(descriptor);
  }
  return found;
}

bool Listens(int descriptor) {
  int is_listening = 0;
  socklen_t size = sizeof is_listening;
  getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &size);
  return is_listening != 0;
}

void SetOption(int descriptor, int level, int option, int value) {
  const int result = setsockopt(descriptor, level, option, &value, sizeof value);
  if (result == 0) return;
  Fail(Fault::kIo, "cannot set a timeout on port ", EndOf(descriptor, getsockname).port);
}

// The kernel gives each new socket a new inode, which tells a reused descriptor from the old one.
// Returns 0 for a closed descriptor.
ino_t InodeOf(int descriptor) {
  struct stat status{};
  const int result = fstat(descriptor, &status);
  return result == 0 ? status.st_ino : 0;
}

}  // namespace

void DropSilentPeers(int port, int seconds) {
  constexpr int kProbes = 4;
  constexpr int kLongestProbeSeconds = 3600;
  constexpr int kMillisecondsOfSecond = 1000;
  const int probe_seconds = std::clamp(seconds / kProbes, 1, kLongestProbeSeconds);
  // An accepted socket inherits the options of the one that listens.
  for (const int descriptor : SocketsOn(port)) {
    if (!Listens(descriptor)) continue;
    SetOption(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
    SetOption(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, probe_seconds);
    SetOption(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, probe_seconds);
    SetOption(descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, seconds * kMillisecondsOfSecond);
  }
}

std::optional<AcceptedConnection> AcceptedConnection::Find(int port, const std::string& host,
                                                           int peer_port) {
  for (const int descriptor : SocketsOn(port)) {
    const AcceptedConnection connection(descriptor, InodeOf(descriptor));
    const SocketEnd peer = EndOf(descriptor, getpeername);
    if (peer.port == peer_port && peer.host == host && connection.IsOpen()) return connection;
  }
  return std::nullopt;
}

bool AcceptedConnection::IsOpen() const {
  // A reset is a hang-up too. An error alone may be a mere notice from the network.
  pollfd watched{.fd = descriptor_, .events = POLLRDHUP};
  const int ready = poll(&watched, 1, 0);
  const bool has_ended = ready > 0 && watched.revents != POLLERR;
  return !has_ended && InodeOf(descriptor_) == inode_;
}

}  // namespace tammar::internal
