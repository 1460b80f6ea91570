// TLS 1.2 or later between two buffers in memory. The caller moves their bytes over a socket, so
// TLS has the same time limits and interrupts as plain TCP, and raises no SIGPIPE.
#pragma once

#include <memory>
#include <optional>

#include "net/socket.h"

namespace tammar::internal {

/// The certificates that sessions trust, and a server's own. Cheap to copy, and thread-safe.
class TlsIdentity {
 public:
  /// Trusts the system's authorities, or those of SSL_CERT_FILE and SSL_CERT_DIR. For clients only.
  static TlsIdentity OfSystem();
  /// Trusts only `certificates`. With `private_key`, a server presents the first of them. Both are
  /// PEM text. Throws an I/O error if they cannot be read, or do not belong together.
  TlsIdentity(const std::string& certificates, const std::string& private_key);

 private:
  friend class TlsSession;
  TlsIdentity();

  std::shared_ptr<void> context_;
};

/// One end of a connection. All calls may throw a NetworkError. Not thread-safe.
class TlsSession {
 public:
  /// A client gives the name or address that the server's certificate must be for.
  TlsSession(const TlsIdentity& identity, const std::optional<std::string>& host);

  /// Takes bytes that the peer has sent.
  void Feed(std::string_view bytes);
  /// The bytes for the peer that any of the calls has made.
  std::string TakeOutgoing();

  /// Goes on as far as it can. True once the handshake is over, which Read and Write need.
  bool Handshake();
  /// How many bytes it gave: 0 if it must be fed first, and nothing once the peer has closed.
  std::optional<size_t> Read(std::span<char> out);
  void Write(std::string_view bytes);

 private:
  [[noreturn]] void FailInTls() const;

  std::unique_ptr<void, void (*)(void*)> session_;
  // The session owns these two.
  void* incoming_ = nullptr;
  void* outgoing_ = nullptr;
  bool is_established_ = false;
};

}  // namespace tammar::internal
