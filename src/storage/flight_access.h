// Sets up Flight servers and clients, with TLS and the token check. Everything is inline, so that
// only the sources that use Flight pay for parsing its headers.
#pragma once

#include <arrow/flight/client.h>
#include <arrow/flight/server.h>
#include <arrow/flight/server_middleware.h>

#include "core/arrow_status.h"
#include "core/secret.h"
#include "tammar/cluster.h"

namespace tammar::internal {

/// The header that every call carries.
inline std::pair<std::string, std::string> TokenHeader(const Credentials& credentials) {
  return {"authorization", "Bearer " + credentials.token};
}

inline arrow::flight::Location FlightLocation(const std::string& address,
                                              const Credentials& credentials) {
  const char* scheme = credentials.certificate.empty() ? "grpc+tcp://" : "grpc+tls://";
  return Unwrap(arrow::flight::Location::Parse(scheme + address), Fault::kIo, address);
}

/// `address` is "host:port". The first call makes the connection.
inline std::shared_ptr<arrow::flight::FlightClient> MakeFlightClient(
    const std::string& address, const Credentials& credentials,
    arrow::flight::FlightClientOptions options = arrow::flight::FlightClientOptions::Defaults()) {
  // Servers are reached directly, whatever proxy the environment names for the web.
  options.generic_options.emplace_back("grpc.enable_http_proxy", 0);
  options.tls_root_certs = credentials.certificate;
  if (!credentials.certificate.empty()) options.override_hostname = "tammar";
  return Unwrap(arrow::flight::FlightClient::Connect(FlightLocation(address, credentials), options),
                Fault::kIo, address);
}

/// Refuses each call that lacks the token, before the server sees its request.
class TokenCheck : public arrow::flight::ServerMiddlewareFactory {
 public:
  explicit TokenCheck(const Credentials& credentials) : expected_(TokenHeader(credentials)) {}

  arrow::Status StartCall(
      const arrow::flight::CallInfo& /*info*/, const arrow::flight::ServerCallContext& context,
      std::shared_ptr<arrow::flight::ServerMiddleware>* /*middleware*/) override {
    const auto header = context.incoming_headers().find(expected_.first);
    const bool has_header = header != context.incoming_headers().end();
    if (has_header && MatchesSecret(header->second, expected_.second)) return {};
    return arrow::flight::MakeFlightError(arrow::flight::FlightStatusCode::Unauthenticated,
                                          "the token is missing or wrong");
  }

 private:
  std::pair<std::string, std::string> expected_;
};

/// Starts `server` and returns its "host:port". Port 0 picks a free one. Callers need the token,
/// unless there is an `auth_handler`, which then decides instead. Throws an I/O error.
inline std::string StartFlightServer(
    arrow::flight::FlightServerBase& server, const std::string& host, int port,
    const Credentials& credentials,
    std::shared_ptr<arrow::flight::ServerAuthHandler> auth_handler = nullptr) {
  const std::string prefix = host.find(':') == std::string::npos ? host : Cat('[', host, ']');
  arrow::flight::FlightServerOptions options(FlightLocation(Cat(prefix, ':', port), credentials));
  if (!auth_handler) {
    options.middleware.emplace_back("token", std::make_shared<TokenCheck>(credentials));
  }
  options.auth_handler = std::move(auth_handler);
  if (!credentials.certificate.empty()) {
    options.tls_certificates.push_back({credentials.certificate, credentials.private_key});
  }
  Check(server.Init(options), Fault::kIo, Cat("cannot listen on ", prefix, ':', port));
  return Cat(prefix, ':', server.port());
}

}  // namespace tammar::internal
