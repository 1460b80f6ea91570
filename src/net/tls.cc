#include "net/tls.h"

#include <array>

#include "net/tls_session.h"

namespace tammar::internal {
namespace {

class TlsTransport final : public Transport {
 public:
  TlsTransport(const std::string& host, int port)
      : socket_(host, port), session_(TlsIdentity::OfSystem(), host) {
    constexpr std::chrono::seconds kHandshakeTimeout{10};
    while (!session_.Handshake()) {
      const bool is_open = Refill(kHandshakeTimeout);
      if (!is_open) throw NetworkError(NetworkError::Kind::kBroken, "closed in the TLS handshake");
    }
    socket_.Send(session_.TakeOutgoing(), kHandshakeTimeout);
  }

  void Send(std::string_view bytes, std::chrono::seconds timeout) override {
    for (size_t sent = 0; sent < bytes.size(); sent += buffer_.size()) {
      session_.Write(bytes.substr(sent, buffer_.size()));
      socket_.Send(session_.TakeOutgoing(), timeout);
    }
  }

  size_t Receive(std::span<char> out, std::chrono::seconds timeout) override {
    while (true) {
      const std::optional<size_t> size = session_.Read(out);
      if (size != 0) return size.value_or(0);
      const bool is_open = Refill(timeout);
      if (!is_open) return 0;
    }
  }

  bool IsQuiet() const override { return socket_.IsQuiet(); }

 private:
  // Sends the session's pending bytes, and feeds it the answer. False once the peer has closed.
  bool Refill(std::chrono::seconds timeout) {
    socket_.Send(session_.TakeOutgoing(), timeout);
    const size_t received = socket_.Receive(buffer_, timeout);
    session_.Feed({buffer_.data(), received});
    return received > 0;
  }

  Socket socket_;
  TlsSession session_;
  std::array<char, size_t{64} << 10> buffer_;
};

}  // namespace

std::unique_ptr<Transport> ConnectWithTls(const std::string& host, int port) {
  return std::make_unique<TlsTransport>(host, port);
}

}  // namespace tammar::internal
