// A client for as much of HTTP/1.1 as the clouds need. It has no redirects, proxies or compression.
//
// The standard library has no client. Arrow's library contains libcurl, but does not export it, and
// using the system's would make its headers a further requirement of the build.
#pragma once

#include <chrono>
#include <compare>
#include <map>
#include <span>
#include <string>

namespace tammar::internal {

struct HttpOrigin {
  bool has_tls = true;
  /// An IPv6 address is without brackets.
  std::string host;
  int port = 443;

  /// Returns the host and the port as the Host header has them.
  std::string Authority() const;

  friend auto operator<=>(const HttpOrigin&, const HttpOrigin&) = default;
};

/// The names are in lower case.
using HttpHeaders = std::map<std::string, std::string>;

struct HttpRequest {
  std::string_view method;
  /// The path and the query, escaped.
  std::string target;
  /// They must include `host`, and must not include `content-length`.
  HttpHeaders headers;
  std::string_view body;
  /// If this is not empty, the body of a successful response goes here, as far as it fits.
  std::span<char> sink;
  /// How long the server may be silent.
  std::chrono::seconds timeout;
  /// If this is not negative, it is a file whose content is replaced by the body of a response with
  /// status 200. Such a request must have no sink.
  int spool = -1;
};

struct HttpResponse {
  int status = 0;
  HttpHeaders headers;
  /// Empty if it went to the request's sink or spool.
  std::string body;
  /// Whether the body had exactly the size of that sink.
  bool fills_sink = false;

  bool is_success() const { return status / 100 == 2; }
  /// Returns an empty string if there is no such header.
  std::string header(const std::string& name) const;
};

/// Sends the request once, on a pooled connection. Throws a NetworkError unless a whole response
/// arrives. Thread-safe.
HttpResponse SendHttpRequest(const HttpOrigin& origin, const HttpRequest& request);

/// Whether this process has ever had a response from `origin`.
bool HasResponded(const HttpOrigin& origin);

}  // namespace tammar::internal
