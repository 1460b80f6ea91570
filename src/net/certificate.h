#pragma once

#include <string>

namespace tammar::internal {

/// Both are PEM text.
struct CertificateAndKey {
  std::string certificate;
  std::string private_key;
};

/// A new key, and a certificate for `name` that is signed with it. Throws a resources error.
CertificateAndKey NewCertificate(const std::string& name);

/// Whether `host` names only addresses that no other machine can reach.
bool IsLoopback(const std::string& host);

}  // namespace tammar::internal
