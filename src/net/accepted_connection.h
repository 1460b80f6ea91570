// Access to the sockets of a Flight server, which needs two things that Flight does not offer: to
// time out a silent client, and to learn that a client's connection has closed.
//
// The sockets are found by listing /proc/self/fd, because nothing else leads to them:
//
// - gRPC opens them itself, and Flight can neither take a socket nor name one.
// - gRPC's own keepalive is set through FlightServerOptions::builder_hook, which needs gRPC's
//   headers and symbols. The Arrow libraries that we link have gRPC built in, and export neither.
// - No system call finds a descriptor by its port. Netlink's sock_diag can tell whether a
//   connection exists, but cannot set an option on it.
// - A relay of our own in front of gRPC would own the sockets, but would copy every byte served.
//
// The list is read once when a server starts and once for each connection of a session, never for a
// batch.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace tammar::internal {

/// Makes the kernel close each connection that this process accepts on `port` from now on, once its
/// peer has been silent for `seconds`. Flight has no option for that, and gRPC waits two hours.
void DropSilentPeers(int port, int seconds);

/// Watches a socket that gRPC owns. Thread-safe.
class AcceptedConnection {
 public:
  /// Finds the connection on `port` whose other end is the numeric address `host` with `peer_port`.
  /// Returns nothing if it has closed.
  static std::optional<AcceptedConnection> Find(int port, const std::string& host, int peer_port);

  /// Once false it stays so, even if a new connection has the same descriptor or the same peer.
  bool IsOpen() const;

 private:
  AcceptedConnection(int descriptor, ino_t inode) : descriptor_(descriptor), inode_(inode) {}

  int descriptor_;
  ino_t inode_;
};

}  // namespace tammar::internal
