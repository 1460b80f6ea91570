// Where S3 is, and who asks.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace tammar::internal {

class Archive;

/// Goes to workers, and into no text that people see. An empty member is unset.
struct S3Access {
  std::string endpoint;
  std::string region;
  std::string access_key;
  std::string secret_key;
  std::string session_token;
  bool anonymous = false;
  bool requester_pays = false;
  /// For how long a request is repeated after a failure that may pass.
  double retry_seconds = 90;

  /// With what is unset taken from AWS's environment variables. The keys come all from one place.
  /// Throws a query error if only one of them is there.
  S3Access WithEnvironment() const;
  /// `text` without the endpoint, the keys and signatures, which servers and clients quote in their
  /// errors.
  std::string Scrub(std::string text) const;

  friend auto operator<=>(const S3Access&, const S3Access&) = default;
};

using S3AccessPtr = std::shared_ptr<const S3Access>;

void Transfer(Archive& archive, S3Access& access);

/// While it lives, the S3 locations that this thread names go by `settings`.
class S3Scope {
 public:
  explicit S3Scope(S3Access settings);
  S3Scope(const S3Scope&) = delete;
  S3Scope& operator=(const S3Scope&) = delete;
  ~S3Scope();

  /// The innermost scope's settings, if there is one, and the environment.
  static S3AccessPtr Current();

 private:
  S3Access settings_;
  const S3Access* outer_;
};

/// Whether `location` begins with s3://, or with Hadoop's s3a:// or s3n://.
bool IsS3(std::string_view location);

/// Throws a query error if `location` is empty, or a URL that Tammar cannot follow.
void CheckLocation(std::string_view location);

}  // namespace tammar::internal
