#include "io/cloud/location.h"

#include <algorithm>
#include <array>

#include "core/ascii.h"
#include "core/error.h"

namespace tammar::internal {
namespace {

struct Scheme {
  std::string_view name;
  Cloud cloud;
};

// The first of each cloud is the usual one.
constexpr auto kSchemes = std::to_array<Scheme>({{"s3", Cloud::kS3},
                                                 {"s3a", Cloud::kS3},
                                                 {"s3n", Cloud::kS3},
                                                 {"gs", Cloud::kGcs},
                                                 {"gcs", Cloud::kGcs},
                                                 {"az", Cloud::kAzure},
                                                 {"azure", Cloud::kAzure},
                                                 {"abfs", Cloud::kAzure},
                                                 {"abfss", Cloud::kAzure},
                                                 {"https", Cloud::kWeb},
                                                 {"http", Cloud::kWeb}});

std::string_view SchemeOf(std::string_view location) {
  const size_t end = location.find("://");
  if (end == std::string_view::npos) return {};
  const std::string_view scheme = location.substr(0, end);
  return std::ranges::all_of(scheme, [](unsigned char c) { return std::isalnum(c); }) ? scheme : "";
}

// The messages of these two must not quote the location, which may hold keys.
void CheckBucketName(std::string_view location, Cloud cloud) {
  const std::string_view bucket = AuthorityOf(location);
  const bool is_azure = cloud == Cloud::kAzure;
  const bool is_plain = !bucket.empty() && bucket.find_first_of(":*?[") == bucket.npos &&
                        std::ranges::count(bucket, '@') <= (is_azure ? 1 : 0) &&
                        !bucket.starts_with('@') && !bucket.ends_with('@');
  if (is_plain) return;
  Fail(Fault::kQuery, "a location must be ",
       is_azure ? "az://CONTAINER/PATH or abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH"
                : Cat(SchemeOf(location), "://BUCKET/KEY, with a bucket's plain name"),
       "; the endpoint and the keys are settings");
}

void CheckHoldsNoKeys(std::string_view location) {
  // Any other question mark is a wildcard.
  const std::string query =
      AsciiLower(location.substr(std::min(location.find('?'), location.size())));
  for (const char* name : {"signature=", "sig=", "access_key=", "secret_key=", "access_key_id=",
                           "token=", "credential="}) {
    if (query.find(name) == std::string::npos) continue;
    Fail(Fault::kQuery, "a location that begins with ", SchemeOf(location),
         ":// cannot hold keys or a signature; the keys are settings");
  }
}

std::string_view WithoutQuery(std::string_view url) {
  return url.substr(0, url.find_first_of("?#"));
}

void CheckWebUrl(std::string_view url) {
  // In USER:PASS/WORD@HOST, a part of the password would pass for the port.
  const std::string shown = WithoutSecrets(url);
  const std::string_view server = AuthorityOf(shown);
  const size_t colon = server.find(':', server.starts_with('[') ? server.find(']') : 0);
  const bool has_bad_port =
      colon != server.npos && server.find_first_not_of("0123456789", colon + 1) != server.npos;
  if (server.empty() || has_bad_port) {
    Fail(Fault::kQuery, "a URL must be ", SchemeOf(url),
         "://HOST/PATH, and a password in it must be percent-encoded");
  }
}

}  // namespace

std::optional<Cloud> CloudOf(std::string_view location) {
  const auto* found = std::ranges::find(kSchemes, SchemeOf(location), &Scheme::name);
  return found == kSchemes.end() ? std::nullopt : std::optional(found->cloud);
}

void CheckLocation(std::string_view location) {
  if (location.empty() || location.find('\0') != std::string_view::npos) {
    Fail(Fault::kQuery, "a path is empty or holds a zero byte");
  }
  if (SchemeOf(location).empty()) return;
  const std::optional<Cloud> cloud = CloudOf(location);
  if (!cloud) {
    Fail(Fault::kQuery, "a location must be a path or begin with s3://, gs://, az://, abfss:// or ",
         "https://, not with ", SchemeOf(location), "://");
  }
  if (cloud == Cloud::kWeb) return CheckWebUrl(location);
  CheckBucketName(location, *cloud);
  CheckHoldsNoKeys(location);
}

std::string_view AuthorityOf(std::string_view url) {
  if (!SchemeOf(url).empty()) url.remove_prefix(SchemeOf(url).size() + 3);
  return url.substr(0, url.find('/'));
}

std::string_view KeyOf(std::string_view location) {
  const size_t slash = location.find('/', location.find("://") + 3);
  return slash == std::string_view::npos ? "" : location.substr(slash + 1);
}

std::string WithUsualScheme(std::string_view location) {
  const auto* usual = std::ranges::find(kSchemes, CloudOf(location).value(), &Scheme::cloud);
  return Cat(usual->name, location.substr(SchemeOf(location).size()));
}

WebSecrets SecretsOf(std::string_view web_url) {
  const std::string_view url = web_url.substr(0, web_url.find('#'));
  const std::string_view authority = AuthorityOf(WithoutQuery(url));
  const size_t at = authority.rfind('@');
  const size_t query = url.find('?');
  return {std::string(at == authority.npos ? "" : authority.substr(0, at)),
          std::string(query == url.npos ? "" : url.substr(query + 1))};
}

std::string WithoutSecrets(std::string_view location) {
  if (CloudOf(location) != Cloud::kWeb) return std::string(location);
  std::string url(WithoutQuery(location));
  const size_t at = AuthorityOf(url).rfind('@');
  if (at != std::string::npos) url.erase(SchemeOf(location).size() + 3, at + 1);
  return url;
}

}  // namespace tammar::internal
