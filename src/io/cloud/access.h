// The endpoints and credentials with which the clouds are reached.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/cloud/location.h"
#include "tammar/error.h"

namespace tammar::internal {

class Archive;

struct S3Settings {
  std::string endpoint;
  std::string region;
  std::string access_key;
  std::string secret_key;
  std::string session_token;
  bool anonymous = false;
  bool requester_pays = false;

  friend auto operator<=>(const S3Settings&, const S3Settings&) = default;
};

struct GcsSettings {
  std::string endpoint;
  std::string token;
  bool anonymous = false;

  friend auto operator<=>(const GcsSettings&, const GcsSettings&) = default;
};

struct AzureSettings {
  std::string account;
  std::string endpoint;
  std::string account_key;
  std::string sas_token;
  bool anonymous = false;

  /// Returns these settings with the account and the endpoint that serve `location`. If that names
  /// another account than this one, it gets none of this one's keys. Throws a query error if no
  /// account is named, or if the host is not Azure's, since that would be sent the user's token.
  AzureSettings For(std::string_view location) const;

  friend auto operator<=>(const AzureSettings&, const AzureSettings&) = default;
};

/// The settings of all clouds. They are sent to workers, and must appear in no text that people
/// see. An empty member is unset.
struct CloudAccess {
  S3Settings s3;
  GcsSettings gcs;
  AzureSettings azure;
  /// The secrets of the one URL that this access is for.
  WebSecrets web;
  /// For how long a request is retried after a transient failure.
  double retry_seconds = 90;

  /// Returns a copy in which what is unset is taken from each cloud's usual environment variables.
  /// A cloud's keys all come from one place. Throws a query error if only one of S3's two keys is
  /// there.
  CloudAccess WithEnvironment() const;
  /// Returns `text` without the endpoints, keys and signatures, which servers and clients quote in
  /// their errors.
  std::string Scrub(std::string text) const;

  friend auto operator<=>(const CloudAccess&, const CloudAccess&) = default;
};

using CloudAccessPtr = std::shared_ptr<const CloudAccess>;

void Transfer(Archive& archive, CloudAccess& access);

/// The I/O error for a request that a server has refused with status 401 or 403.
class AccessDenied : public Error {
 public:
  explicit AccessDenied(const std::string& message) : Error(Fault::kIo, message) {}
};

/// While a scope lives, the remote locations that this thread names are reached with its
/// `settings`.
class CloudScope {
 public:
  explicit CloudScope(CloudAccess settings);
  CloudScope(const CloudScope&) = delete;
  CloudScope& operator=(const CloudScope&) = delete;
  ~CloudScope();

  /// Returns the innermost scope's settings, if there is one, completed from the environment.
  static CloudAccessPtr Current();

 private:
  CloudAccess settings_;
  const CloudAccess* outer_;
};

}  // namespace tammar::internal
