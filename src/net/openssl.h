// The functions of the system's OpenSSL 3 that Tammar calls, for TLS and for signing requests.
// Its headers may be missing, and most queries do not need it. It is therefore loaded at its first
// use, and the functions are declared here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/system_library.h"

namespace tammar::internal {

/// Each `void*` is one of OpenSSL's opaque objects, or a buffer.
struct OpenSsl {
  /// Throws a resources error if the library is not installed.
  static const OpenSsl& Get();

  template <class Signature>
  using F = SystemFunction<Signature>;

  SystemLibrary library{"libssl.so.3", "clouds and TLS need OpenSSL 3"};

  F<void*(const void*, size_t, void*)> md5{library, "MD5"};
  F<void*(const void*, size_t, void*)> sha256{library, "SHA256"};
  F<void*()> sha256_method{library, "EVP_sha256"};
  F<void*(void*, const void*, int, const void*, size_t, void*, unsigned*)> hmac{library, "HMAC"};

  F<void*()> method{library, "TLS_method"};
  F<void*(void*)> new_context{library, "SSL_CTX_new"};
  F<void(void*)> free_context{library, "SSL_CTX_free"};
  F<void*(void*, void*, void*, const void*)> read_certificate{library, "PEM_read_bio_X509"};
  F<void(void*)> free_certificate{library, "X509_free"};
  F<void*(void*, void*, void*, const void*)> read_key{library, "PEM_read_bio_PrivateKey"};
  F<void(void*)> free_key{library, "EVP_PKEY_free"};
  F<int(void*, void*)> use_certificate{library, "SSL_CTX_use_certificate"};
  F<int(void*, void*)> use_key{library, "SSL_CTX_use_PrivateKey"};
  F<void*(void*)> trusted_store{library, "SSL_CTX_get_cert_store"};
  F<int(void*, void*)> trust{library, "X509_STORE_add_cert"};
  F<int(void*, unsigned long)> set_store_flags{library, "X509_STORE_set_flags"};
  F<int(void*)> trust_system{library, "SSL_CTX_set_default_verify_paths"};
  F<void*(void*)> new_session{library, "SSL_new"};
  F<void(void*)> free_session{library, "SSL_free"};
  F<void(void*, int, void*)> set_verify{library, "SSL_set_verify"};
  F<int(void*, const char*)> set_host{library, "SSL_set1_host"};
  F<long(void*, int, long, const void*)> control{library, "SSL_ctrl"};
  F<void*()> memory_method{library, "BIO_s_mem"};
  F<void*(void*)> new_buffer{library, "BIO_new"};
  F<void*(const void*, int)> new_view{library, "BIO_new_mem_buf"};
  F<void(void*)> free_buffer{library, "BIO_vfree"};
  F<size_t(void*)> buffered{library, "BIO_ctrl_pending"};
  F<void(void*, void*, void*)> set_buffers{library, "SSL_set_bio"};
  F<int(void*, void*, int)> read_buffer{library, "BIO_read"};
  F<int(void*, const void*, int)> write_buffer{library, "BIO_write"};
  F<void(void*)> be_client{library, "SSL_set_connect_state"};
  F<void(void*)> be_server{library, "SSL_set_accept_state"};
  F<int(void*)> shake_hands{library, "SSL_do_handshake"};
  F<int(void*, void*, int)> read{library, "SSL_read"};
  F<int(void*, const void*, int)> write{library, "SSL_write"};
  F<int(void*, int)> error_kind{library, "SSL_get_error"};
  F<long(void*)> verify_result{library, "SSL_get_verify_result"};
  F<const char*(long)> verify_text{library, "X509_verify_cert_error_string"};
  F<void()> clear_errors{library, "ERR_clear_error"};
  F<unsigned long()> take_error{library, "ERR_get_error"};
  F<const char*(unsigned long)> error_text{library, "ERR_reason_error_string"};
};

/// These return raw bytes, not hexadecimal text.
std::string Md5Digest(std::string_view bytes);
std::string Sha256Digest(std::string_view bytes);
std::string HmacSha256(std::string_view key, std::string_view bytes);

}  // namespace tammar::internal
