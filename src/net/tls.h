#pragma once

#include <memory>

#include "net/socket.h"

namespace tammar::internal {

/// TLS 1.2 or later. The server's certificate must be for `host`, a name or an address, and come
/// from an authority that OpenSSL trusts: the system's, or those of SSL_CERT_FILE and SSL_CERT_DIR.
std::unique_ptr<Transport> ConnectWithTls(const std::string& host, int port);

}  // namespace tammar::internal
