#include "io/cloud/access.h"

#include <arrow/util/string.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <utility>

#include "core/archive.h"
#include "core/ascii.h"
#include "core/error.h"

namespace tammar::internal {
namespace {

constexpr std::string_view kHidden = "<hidden>";
// A shorter text keeps no secret, and hiding it would garble too many words.
constexpr size_t kShortestSecret = 4;

thread_local const CloudAccess* scoped_settings = nullptr;

void FillFromVariable(std::string& value, const char* variable) {
  const char* given = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  if (value.empty() && given != nullptr) value = given;
}

void FillFromEnvironment(S3Settings& s3) {
  FillFromVariable(s3.endpoint, "AWS_ENDPOINT_URL_S3");
  FillFromVariable(s3.endpoint, "AWS_ENDPOINT_URL");
  FillFromVariable(s3.region, "AWS_REGION");
  FillFromVariable(s3.region, "AWS_DEFAULT_REGION");
  if (s3.anonymous) {
    s3.access_key.clear();
    s3.secret_key.clear();
    s3.session_token.clear();
  } else if (s3.access_key.empty() && s3.secret_key.empty()) {
    FillFromVariable(s3.access_key, "AWS_ACCESS_KEY_ID");
    FillFromVariable(s3.secret_key, "AWS_SECRET_ACCESS_KEY");
    FillFromVariable(s3.session_token, "AWS_SESSION_TOKEN");
  }
  if (s3.access_key.empty() != s3.secret_key.empty()) {
    Fail(Fault::kQuery, "S3 needs both s3_access_key and s3_secret_key, or else both ",
         "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
}

void FillFromEnvironment(GcsSettings& gcs) {
  if (gcs.anonymous) gcs.token.clear();
  if (!gcs.endpoint.empty()) return;
  FillFromVariable(gcs.endpoint, "STORAGE_EMULATOR_HOST");
  if (gcs.endpoint.empty()) return;
  // As Google's own libraries do, this sends an emulator no token of the user's account.
  gcs.anonymous = gcs.token.empty();
  if (gcs.endpoint.find("://") == std::string::npos) gcs.endpoint.insert(0, "http://");
}

AzureSettings OfConnectionString(std::string_view text) {
  std::map<std::string, std::string> values;
  for (const std::string_view entry : arrow::internal::SplitString(text, ';')) {
    const size_t sign = entry.find('=');
    if (sign == entry.npos) continue;
    const std::string key = arrow::internal::TrimString(std::string(entry.substr(0, sign)));
    values[AsciiLower(key)] = arrow::internal::TrimString(std::string(entry.substr(sign + 1)));
  }
  AzureSettings named{values["accountname"], values["blobendpoint"], values["accountkey"],
                      values["sharedaccesssignature"]};
  if (named.endpoint.empty() && !values["endpointsuffix"].empty()) {
    named.endpoint = Cat("https://", named.account, ".blob.", values["endpointsuffix"]);
  }
  return named;
}

void FillFromEnvironment(AzureSettings& azure) {
  std::string connection;
  FillFromVariable(connection, "AZURE_STORAGE_CONNECTION_STRING");
  AzureSettings named = OfConnectionString(connection);
  if (connection.empty()) {
    FillFromVariable(named.account, "AZURE_STORAGE_ACCOUNT_NAME");
    FillFromVariable(named.account, "AZURE_STORAGE_ACCOUNT");
    FillFromVariable(named.account_key, "AZURE_STORAGE_ACCOUNT_KEY");
    FillFromVariable(named.account_key, "AZURE_STORAGE_KEY");
    FillFromVariable(named.sas_token, "AZURE_STORAGE_SAS_TOKEN");
  }
  if (azure.account.empty()) azure.account = named.account;
  if (named.account.empty() || named.account == azure.account) {
    if (azure.endpoint.empty()) azure.endpoint = named.endpoint;
    if (azure.account_key.empty() && azure.sas_token.empty()) {
      azure.account_key = named.account_key;
      azure.sas_token = named.sas_token;
    }
  }
  if (azure.anonymous) {
    azure.account_key.clear();
    azure.sas_token.clear();
  }
  if (azure.sas_token.starts_with('?')) azure.sas_token.erase(0, 1);
}

// Returns the domain of a host such as ACCOUNT.dfs.core.windows.net.
std::string AzureDomainOf(std::string_view host) {
  constexpr auto kDomains =
      std::to_array<std::string_view>({"core.windows.net", "core.chinacloudapi.cn",
                                       "core.usgovcloudapi.net", "fabric.microsoft.com"});
  const size_t dot = host.find('.');
  if (dot == host.npos) return std::string(kDomains[0]);
  for (const std::string_view domain : kDomains) {
    const std::string_view rest = host.substr(dot);
    if (rest == Cat(".dfs.", domain) || rest == Cat(".blob.", domain)) return std::string(domain);
  }
  Fail(Fault::kQuery, "a location on Azure must name a host such as ",
       "ACCOUNT.dfs.core.windows.net; for any other server, set azure_endpoint");
}

void Hide(std::string& text, std::string_view secret) {
  if (secret.size() < kShortestSecret) return;
  for (size_t at = text.find(secret); at != std::string::npos;
       at = text.find(secret, at + kHidden.size())) {
    text.replace(at, secret.size(), kHidden);
  }
}

// Hides the run of `letters` that follows each `label`.
void HideAfter(std::string& text, std::string_view label, std::string_view letters) {
  for (size_t at = text.find(label); at != std::string::npos; at = text.find(label, at)) {
    at += label.size();
    const size_t length = text.find_first_not_of(letters, at) - at;
    if (length >= kShortestSecret && at < text.size()) text.replace(at, length, kHidden);
  }
}

}  // namespace

AzureSettings AzureSettings::For(std::string_view location) const {
  const std::string_view authority = AuthorityOf(location);
  const size_t at = authority.find('@');
  const std::string_view host = at == authority.npos ? "" : authority.substr(at + 1);
  const std::string named(host.substr(0, host.find('.')));
  const bool is_other = !named.empty() && !account.empty() && named != account;
  AzureSettings own = is_other ? AzureSettings{.anonymous = anonymous} : *this;
  if (!named.empty()) own.account = named;
  const bool is_plain = std::ranges::all_of(
      own.account, [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; });
  // Only the address and a signature by the account's key need the name.
  const bool lacks_name = own.account.empty() && (own.endpoint.empty() || !own.account_key.empty());
  if (lacks_name || !is_plain) {
    Fail(Fault::kQuery, "a location on Azure needs a storage account's name: set azure_account, ",
         "or write abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH");
  }
  if (own.endpoint.empty()) {
    own.endpoint = Cat("https://", own.account, ".blob.", AzureDomainOf(host));
  }
  return own;
}

CloudAccess CloudAccess::WithEnvironment() const {
  CloudAccess all = *this;
  FillFromEnvironment(all.s3);
  FillFromEnvironment(all.gcs);
  FillFromEnvironment(all.azure);
  return all;
}

std::string CloudAccess::Scrub(std::string text) const {
  for (const std::string* secret : {&s3.session_token, &s3.secret_key, &s3.access_key, &gcs.token,
                                    &azure.account_key, &azure.sas_token}) {
    Hide(text, *secret);
  }
  for (const std::string* endpoint : {&s3.endpoint, &gcs.endpoint, &azure.endpoint}) {
    const std::string_view server = AuthorityOf(*endpoint);
    Hide(text, server);
    Hide(text, server.substr(0, server.rfind(':')));
  }
  HideAfter(text, "Signature=", "0123456789abcdef");
  HideAfter(text, "sig=", "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ%+/=");
  return text;
}

CloudScope::CloudScope(CloudAccess settings)
    : settings_(std::move(settings)), outer_(scoped_settings) {
  scoped_settings = &settings_;
}

CloudScope::~CloudScope() { scoped_settings = outer_; }

CloudAccessPtr CloudScope::Current() {
  const CloudAccess settings = scoped_settings != nullptr ? *scoped_settings : CloudAccess();
  return std::make_shared<const CloudAccess>(settings.WithEnvironment());
}

void Transfer(Archive& archive, CloudAccess& access) {
  if (archive.is_digest()) return;
  auto& [s3, gcs, azure, web, retry_seconds] = access;
  archive(s3, gcs, azure, web, retry_seconds);
}

}  // namespace tammar::internal
