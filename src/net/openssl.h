// The system's OpenSSL 3, which Python depends on, and so every machine that can build Tammar has.
//
// Its headers may be missing, so the functions that Tammar calls are declared here; they are part
// of its stable binary interface. It is loaded at first use rather than linked, because PyArrow's
// Parquet library exports half of another OpenSSL, and the two must not call into each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tammar::internal {

/// Throws a resources error if the library or the function is missing.
void* FindInOpenSsl(const char* name);

template <class Signature>
class OpenSslFunction;

template <class Result, class... Arguments>
class OpenSslFunction<Result(Arguments...)> {
 public:
  explicit OpenSslFunction(const char* name)
      : address_(reinterpret_cast<Result (*)(Arguments...)>(FindInOpenSsl(name))) {}
  Result operator()(Arguments... arguments) const { return address_(arguments...); }

 private:
  Result (*address_)(Arguments...);
};

/// Each `void*` is one of OpenSSL's opaque objects, or a buffer.
struct OpenSsl {
  static const OpenSsl& Get();

  template <class Signature>
  using F = OpenSslFunction<Signature>;

  F<void*(const void*, size_t, void*)> md5{"MD5"};
  F<void*(const void*, size_t, void*)> sha256{"SHA256"};
  F<void*()> sha256_method{"EVP_sha256"};
  F<void*(void*, const void*, int, const void*, size_t, void*, unsigned*)> hmac{"HMAC"};

  F<void*()> method{"TLS_method"};
  F<void*(void*)> new_context{"SSL_CTX_new"};
  F<void(void*)> free_context{"SSL_CTX_free"};
  F<void*(void*, void*, void*, const void*)> read_certificate{"PEM_read_bio_X509"};
  F<void(void*)> free_certificate{"X509_free"};
  F<void*(void*, void*, void*, const void*)> read_key{"PEM_read_bio_PrivateKey"};
  F<void(void*)> free_key{"EVP_PKEY_free"};
  F<int(void*, void*)> use_certificate{"SSL_CTX_use_certificate"};
  F<int(void*, void*)> use_key{"SSL_CTX_use_PrivateKey"};
  F<void*(void*)> trusted_store{"SSL_CTX_get_cert_store"};
  F<int(void*, void*)> trust{"X509_STORE_add_cert"};
  F<int(void*, unsigned long)> set_store_flags{"X509_STORE_set_flags"};
  F<int(void*)> trust_system{"SSL_CTX_set_default_verify_paths"};
  F<void*(void*)> new_session{"SSL_new"};
  F<void(void*)> free_session{"SSL_free"};
  F<void(void*, int, void*)> set_verify{"SSL_set_verify"};
  F<int(void*, const char*)> set_host{"SSL_set1_host"};
  F<long(void*, int, long, const void*)> control{"SSL_ctrl"};
  F<void*()> memory_method{"BIO_s_mem"};
  F<void*(void*)> new_buffer{"BIO_new"};
  F<void*(const void*, int)> new_view{"BIO_new_mem_buf"};
  F<void(void*)> free_buffer{"BIO_vfree"};
  F<size_t(void*)> buffered{"BIO_ctrl_pending"};
  F<void(void*, void*, void*)> set_buffers{"SSL_set_bio"};
  F<int(void*, void*, int)> read_buffer{"BIO_read"};
  F<int(void*, const void*, int)> write_buffer{"BIO_write"};
  F<void(void*)> be_client{"SSL_set_connect_state"};
  F<void(void*)> be_server{"SSL_set_accept_state"};
  F<int(void*)> shake_hands{"SSL_do_handshake"};
  F<int(void*, void*, int)> read{"SSL_read"};
  F<int(void*, const void*, int)> write{"SSL_write"};
  F<int(void*, int)> error_kind{"SSL_get_error"};
  F<long(void*)> verify_result{"SSL_get_verify_result"};
  F<const char*(long)> verify_text{"X509_verify_cert_error_string"};
  F<void()> clear_errors{"ERR_clear_error"};
  F<unsigned long()> take_error{"ERR_get_error"};
  F<const char*(unsigned long)> error_text{"ERR_reason_error_string"};
};

/// These give raw bytes.
std::string Md5Digest(std::string_view bytes);
std::string Sha256Digest(std::string_view bytes);
std::string HmacSha256(std::string_view key, std::string_view bytes);

}  // namespace tammar::internal
