// Finds the access tokens of the user's or the machine's identity, for Google's cloud and Azure.
//
// Only the vendors' own libraries know all the places where an identity may be, and Arrow exports
// nothing of those that it contains. So a helper program asks Python's libraries. It is a separate
// process, since a thread that holds the GIL may be waiting for the one that needs a token.
#pragma once

#include <ctime>
#include <mutex>
#include <string>
#include <vector>

#include "io/cloud/location.h"

namespace tammar::internal {

/// Sets the helper program. It gets one more argument, "gcs" or "azure". It prints the Unix time at
/// which a token expires, a space and the token; or else "0", a space and why there is none.
void SetTokenCommand(std::vector<std::string> command);

struct AccessToken {
  /// Empty if none was found.
  std::string text;
  std::time_t expiry = 0;
  /// Why none was found.
  std::string problem;
};

/// Thread-safe. InterruptScope ends its waits.
class TokenSource {
 public:
  /// A process has one source for each of the two clouds.
  static TokenSource& Of(Cloud cloud);

  /// Looks for a token at the first call, and again shortly before that one expires.
  AccessToken Current();
  /// Call this after a server has refused `used`. It looks again, unless it has just done so, and
  /// returns true if there is another token now.
  bool Renew(const AccessToken& used);

 private:
  explicit TokenSource(std::string cloud) : cloud_(std::move(cloud)) {}

  std::unique_lock<std::timed_mutex> Lock();
  /// The caller holds the lock.
  void Search();

  const std::string cloud_;
  std::timed_mutex mutex_;
  AccessToken token_;
  std::time_t searched_at_ = 0;
};

}  // namespace tammar::internal
