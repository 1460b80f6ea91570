#include "net/tls_session.h"

#include <arpa/inet.h>

#include <algorithm>

#include "core/error.h"
#include "net/openssl.h"

namespace tammar::internal {
namespace {

// OpenSSL's values for the macros that the comments name.
constexpr int kVerifyPeer = 1;                        // SSL_VERIFY_PEER
constexpr int kWantsBytes = 2;                        // SSL_ERROR_WANT_READ
constexpr int kClosedByPeer = 6;                      // SSL_ERROR_ZERO_RETURN
constexpr int kSetServerName = 55;                    // SSL_CTRL_SET_TLSEXT_HOSTNAME
constexpr int kSetOldestProtocol = 123;               // SSL_CTRL_SET_MIN_PROTO_VERSION
constexpr long kOldestProtocol = 0x0303;              // TLS1_2_VERSION
constexpr unsigned long kNeedsNoRootAbove = 0x80000;  // X509_V_FLAG_PARTIAL_CHAIN

// OpenSSL counts bytes in an int.
constexpr size_t kMaxBytesOfCall = size_t{1} << 30;

using OpenSslObject = std::shared_ptr<void>;

OpenSslObject PemReader(const std::string& text) {
  const OpenSsl& ssl = OpenSsl::Get();
  return {ssl.new_view(text.data(), static_cast<int>(text.size())), ssl.free_buffer};
}

bool IsNumericHost(const std::string& host) {
  in_addr ignored{};
  return host.find(':') != std::string::npos || inet_pton(AF_INET, host.c_str(), &ignored) == 1;
}

void FreeSession(void* session) { OpenSsl::Get().free_session(session); }

}  // namespace

TlsIdentity::TlsIdentity() {
  const OpenSsl& ssl = OpenSsl::Get();
  context_ = OpenSslObject(ssl.new_context(ssl.method()), ssl.free_context);
  if (!context_) Fail(Fault::kResources, "OpenSSL cannot start");
}

TlsIdentity TlsIdentity::OfSystem() {
  // It is never destroyed, since OpenSSL may have shut down by then.
  static const TlsIdentity* const kSystem = [] {
    const auto* identity = new TlsIdentity();
    OpenSsl::Get().trust_system(identity->context_.get());
    return identity;
  }();
  return *kSystem;
}

TlsIdentity::TlsIdentity(const std::string& certificates, const std::string& private_key)
    : TlsIdentity() {
  const OpenSsl& ssl = OpenSsl::Get();
  void* const store = ssl.trusted_store(context_.get());
  ssl.set_store_flags(store, kNeedsNoRootAbove);
  OpenSslObject first;
  const OpenSslObject reader = PemReader(certificates);
  while (void* const read = ssl.read_certificate(reader.get(), nullptr, nullptr, "")) {
    const OpenSslObject certificate(read, ssl.free_certificate);
    ssl.trust(store, read);
    if (!first) first = certificate;
  }
  if (!first) Fail(Fault::kIo, "the certificate for TLS is not PEM text");
  if (private_key.empty()) return;
  // The empty password keeps OpenSSL from asking for one on the terminal.
  const OpenSslObject key(ssl.read_key(PemReader(private_key).get(), nullptr, nullptr, ""),
                          ssl.free_key);
  if (!key) Fail(Fault::kIo, "the private key for TLS is not PEM text without a password");
  const int has_certificate = ssl.use_certificate(context_.get(), first.get());
  const int has_key = ssl.use_key(context_.get(), key.get());
  if (has_certificate != 1 || has_key != 1) {
    Fail(Fault::kIo, "the private key for TLS is too weak, or is not the certificate's");
  }
}

TlsSession::TlsSession(const TlsIdentity& identity, const std::optional<std::string>& host)
    : session_(OpenSsl::Get().new_session(identity.context_.get()), FreeSession) {
  if (!session_) throw std::bad_alloc();
  const OpenSsl& ssl = OpenSsl::Get();
  void* const session = session_.get();
  incoming_ = ssl.new_buffer(ssl.memory_method());
  outgoing_ = ssl.new_buffer(ssl.memory_method());
  ssl.set_buffers(session, incoming_, outgoing_);
  ssl.control(session, kSetOldestProtocol, kOldestProtocol, nullptr);
  if (!host) {
    ssl.be_server(session);
    return;
  }
  ssl.be_client(session);
  if (!IsNumericHost(*host)) ssl.control(session, kSetServerName, 0, host->c_str());
  ssl.set_verify(session, kVerifyPeer, nullptr);
  const int accepted = ssl.set_host(session, host->c_str());
  if (accepted != 1) FailInTls();
}

void TlsSession::Feed(std::string_view bytes) {
  OpenSsl::Get().write_buffer(incoming_, bytes.data(), static_cast<int>(bytes.size()));
}

std::string TlsSession::TakeOutgoing() {
  const OpenSsl& ssl = OpenSsl::Get();
  std::string bytes(ssl.buffered(outgoing_), '\0');
  ssl.read_buffer(outgoing_, bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

bool TlsSession::Handshake() {
  if (is_established_) return true;
  const OpenSsl& ssl = OpenSsl::Get();
  ssl.clear_errors();
  const int result = ssl.shake_hands(session_.get());
  if (result != 1 && ssl.error_kind(session_.get(), result) != kWantsBytes) FailInTls();
  is_established_ = result == 1;
  return is_established_;
}

std::optional<size_t> TlsSession::Read(std::span<char> out) {
  const OpenSsl& ssl = OpenSsl::Get();
  ssl.clear_errors();
  const auto room = static_cast<int>(std::min(out.size(), kMaxBytesOfCall));
  const int result = ssl.read(session_.get(), out.data(), room);
  if (result > 0) return result;
  const int error = ssl.error_kind(session_.get(), result);
  if (error == kClosedByPeer) return std::nullopt;
  if (error != kWantsBytes) FailInTls();
  return 0;
}

void TlsSession::Write(std::string_view bytes) {
  const OpenSsl& ssl = OpenSsl::Get();
  while (!bytes.empty()) {
    ssl.clear_errors();
    const auto size = static_cast<int>(std::min(bytes.size(), kMaxBytesOfCall));
    const int written = ssl.write(session_.get(), bytes.data(), size);
    if (written <= 0) FailInTls();
    bytes.remove_prefix(written);
  }
}

void TlsSession::FailInTls() const {
  const OpenSsl& ssl = OpenSsl::Get();
  const auto kind = is_established_ ? NetworkError::Kind::kBroken : NetworkError::Kind::kLasting;
  const long distrust = ssl.verify_result(session_.get());
  if (distrust != 0) {
    throw NetworkError(kind,
                       Cat("the server's certificate is not trusted: ", ssl.verify_text(distrust)));
  }
  const char* const reason = ssl.error_text(ssl.take_error());
  throw NetworkError(kind, Cat("TLS failed: ", reason != nullptr ? reason : "no reason given"));
}

}  // namespace tammar::internal
