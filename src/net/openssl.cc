#include "net/openssl.h"

namespace tammar::internal {

const OpenSsl& OpenSsl::Get() {
  static const OpenSsl kFunctions;
  return kFunctions;
}

std::string Md5Digest(std::string_view bytes) {
  std::string digest(16, '\0');
  OpenSsl::Get().md5(bytes.data(), bytes.size(), digest.data());
  return digest;
}

std::string Sha256Digest(std::string_view bytes) {
  std::string digest(32, '\0');
  OpenSsl::Get().sha256(bytes.data(), bytes.size(), digest.data());
  return digest;
}

std::string HmacSha256(std::string_view key, std::string_view bytes) {
  const OpenSsl& ssl = OpenSsl::Get();
  std::string digest(32, '\0');
  ssl.hmac(ssl.sha256_method(), key.data(), static_cast<int>(key.size()), bytes.data(),
           bytes.size(), digest.data(), nullptr);
  return digest;
}

}  // namespace tammar::internal
