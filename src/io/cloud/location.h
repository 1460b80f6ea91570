// The URLs that name objects.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tammar::internal {

/// A web server counts as a cloud whose objects can only be read, and not listed.
enum class Cloud : uint8_t { kS3, kGcs, kAzure, kWeb };

/// Returns the cloud that the scheme of `location` names, or nothing for a path or an unknown
/// scheme.
std::optional<Cloud> CloudOf(std::string_view location);
inline bool IsRemote(std::string_view location) { return CloudOf(location).has_value(); }

/// Throws a query error if `location` is empty, or a URL that Tammar cannot follow.
void CheckLocation(std::string_view location);

/// Returns what stands between the scheme and the path. `url` need not have a scheme.
std::string_view AuthorityOf(std::string_view url);
/// Returns what follows the authority and its slash.
std::string_view KeyOf(std::string_view location);
/// Normalizes the scheme of a remote location, so that s3a:// becomes s3:// and so on.
std::string WithUsualScheme(std::string_view location);

/// The parts of a web URL that may be secret, as they are written there.
struct WebSecrets {
  /// This has the form USER:PASSWORD.
  std::string user;
  std::string query;

  friend auto operator<=>(const WebSecrets&, const WebSecrets&) = default;
};

WebSecrets SecretsOf(std::string_view web_url);
/// Removes those parts and the fragment from a web URL. Any other location is returned as it is.
std::string WithoutSecrets(std::string_view location);

}  // namespace tammar::internal
