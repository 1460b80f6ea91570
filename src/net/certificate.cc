#include "net/certificate.h"

#include <netdb.h>
#include <netinet/in.h>

#include "core/error.h"
#include "net/openssl.h"
#include "net/socket.h"

namespace tammar::internal {
namespace {

// The functions of OpenSSL that are needed only to make a certificate.
struct Issuing {
  template <class Signature>
  using F = SystemFunction<Signature>;

  const SystemLibrary& library = OpenSsl::Get().library;

  F<void*(void*, const char*, const char*)> new_key_maker{library, "EVP_PKEY_CTX_new_from_name"};
  F<void(void*)> free_key_maker{library, "EVP_PKEY_CTX_free"};
  F<int(void*)> prepare{library, "EVP_PKEY_keygen_init"};
  F<int(void*, const char*)> set_curve{library, "EVP_PKEY_CTX_set_group_name"};
  F<int(void*, void**)> make_key{library, "EVP_PKEY_generate"};
  F<void*()> new_certificate{library, "X509_new"};
  F<void*(void*)> subject{library, "X509_get_subject_name"};
  F<int(void*, const char*, int, const char*, int, int, int)> add_name{
      library, "X509_NAME_add_entry_by_txt"};
  F<int(void*, void*)> set_issuer{library, "X509_set_issuer_name"};
  F<void*(void*)> start{library, "X509_getm_notBefore"};
  F<void*(void*)> end{library, "X509_getm_notAfter"};
  F<void*(void*, long)> set_from_now{library, "X509_gmtime_adj"};
  F<int(void*, void*)> set_key{library, "X509_set_pubkey"};
  F<int(void*, void*, void*)> sign{library, "X509_sign"};
  F<int(void*, void*)> write_certificate{library, "PEM_write_bio_X509"};
  F<int(void*, void*, void*, void*, int, void*, void*)> write_key{library,
                                                                  "PEM_write_bio_PrivateKey"};
};

void CheckIssued(bool has_succeeded) {
  if (!has_succeeded) Fail(Fault::kResources, "OpenSSL cannot make a certificate");
}

std::string TextOf(void* buffer) {
  const OpenSsl& ssl = OpenSsl::Get();
  std::string text(ssl.buffered(buffer), '\0');
  ssl.read_buffer(buffer, text.data(), static_cast<int>(text.size()));
  return text;
}

}  // namespace

CertificateAndKey NewCertificate(const std::string& name) {
  constexpr int kAscii = 0x1001;  // MBSTRING_ASC
  // It starts a day early, for machines whose clocks are behind.
  constexpr long kDay = 24L * 60 * 60;
  constexpr long kLifetime = 3650 * kDay;
  const OpenSsl& ssl = OpenSsl::Get();
  const Issuing issuing;

  const std::shared_ptr<void> maker(issuing.new_key_maker(nullptr, "EC", nullptr),
                                    issuing.free_key_maker);
  CheckIssued(maker != nullptr);
  issuing.prepare(maker.get());
  issuing.set_curve(maker.get(), "P-256");
  void* made = nullptr;
  issuing.make_key(maker.get(), &made);
  const std::shared_ptr<void> key(made, ssl.free_key);
  const std::shared_ptr<void> certificate(issuing.new_certificate(), ssl.free_certificate);
  CheckIssued(key && certificate);

  void* const subject = issuing.subject(certificate.get());
  issuing.add_name(subject, "CN", kAscii, name.c_str(), -1, -1, 0);
  issuing.set_issuer(certificate.get(), subject);
  issuing.set_from_now(issuing.start(certificate.get()), -kDay);
  issuing.set_from_now(issuing.end(certificate.get()), kLifetime);
  issuing.set_key(certificate.get(), key.get());
  const int signature_bytes = issuing.sign(certificate.get(), key.get(), ssl.sha256_method());
  CheckIssued(signature_bytes > 0);

  const std::shared_ptr<void> text(ssl.new_buffer(ssl.memory_method()), ssl.free_buffer);
  issuing.write_certificate(text.get(), certificate.get());
  CertificateAndKey issued{TextOf(text.get())};
  issuing.write_key(text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  issued.private_key = TextOf(text.get());
  return issued;
}

bool IsLoopback(const std::string& host) {
  try {
    const Addresses addresses = ResolveHost(host, "0");
    for (const addrinfo* each = addresses.get(); each != nullptr; each = each->ai_next) {
      const auto* v4 = reinterpret_cast<const sockaddr_in*>(each->ai_addr);
      const auto* v6 = reinterpret_cast<const sockaddr_in6*>(each->ai_addr);
      const bool is_loopback =
          each->ai_family == AF_INET
              ? ntohl(v4->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
              : IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
      if (!is_loopback) return false;
    }
    return true;
  } catch (const NetworkError&) {
    return false;
  }
}

}  // namespace tammar::internal
