// Finds the keys for a request to S3, and signs it. Arrow's library contains AWS's signer but
// does not export it, so the signature is put together here from OpenSSL's digests. Arrow does give
// access to AWS's credentials chain.
#pragma once

#include <atomic>
#include <ctime>
#include <memory>

#include "io/cloud/access.h"
#include "io/http/http.h"

namespace arrow::fs {
struct S3Options;
}

namespace tammar::internal {

/// Without an access key, requests go unsigned.
struct S3Keys {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
};

/// Provides the keys of the settings. If those have none, they come from the credentials chain of
/// AWS's own library, which knows profiles, single sign-on and machines' roles, and renews what
/// expires. Thread-safe.
class KeySource {
 public:
  explicit KeySource(const S3Settings& settings);

  S3Keys Current() const;

 private:
  S3Keys given_;
  std::shared_ptr<const arrow::fs::S3Options> chain_;
  /// After a search has found nothing, the chain is not asked again until this time.
  mutable std::atomic<std::time_t> next_search_ = 0;
};

/// Adds the headers of Signature Version 4. The query of the request's target must be in canonical
/// form: sorted, and with `=` after each name.
void SignRequest(HttpRequest& request, const S3Keys& keys, const std::string& region,
                 std::time_t now);

/// Shuts AWS's library down, if it was needed.
void FinishKeyChains();

}  // namespace tammar::internal
