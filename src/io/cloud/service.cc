#include "io/cloud/service.h"

#include <arrow/util/string.h>
#include <arrow/util/uri.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <random>

#include "core/ascii.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "io/cloud/threads.h"
#include "io/cloud/tokens.h"
#include "net/openssl.h"
#include "net/socket.h"

namespace tammar::internal {
namespace {

std::shared_ptr<CloudService> MakeService(const CloudAccessPtr& access, std::string_view location) {
  switch (CloudOf(location).value()) {
    case Cloud::kS3:
      return MakeS3Service(access, location);
    case Cloud::kGcs:
      return MakeGcsService(access, location);
    case Cloud::kAzure:
      return MakeAzureService(access, location);
    default:
      return MakeWebService(access);
  }
}

std::chrono::seconds TimeoutOf(const CloudRequest& request) {
  constexpr std::chrono::seconds kBestEffortTimeout{2};
  constexpr std::chrono::seconds kUsualTimeout{30};
  constexpr std::chrono::seconds kSlowTimeout{300};
  if (request.object.is_best_effort) return kBestEffortTimeout;
  return request.is_slow ? kSlowTimeout : kUsualTimeout;
}

bool IsDenial(int status) { return status == 401 || status == 403; }

bool IsTransient(int status) {
  if (status >= 500) return status != 501 && status != 505;
  return status == 408 || status == 429;
}

// The pause is between a half and the whole of a length that doubles, so that clients which failed
// together do not come back together.
std::chrono::duration<double> PauseAfter(int failures) {
  constexpr double kFirstSeconds = 0.05;
  constexpr double kMaxSeconds = 4;
  std::random_device source;
  const double most = std::min(kMaxSeconds, std::ldexp(kFirstSeconds, failures - 1));
  return std::chrono::duration<double>(std::uniform_real_distribution(most / 2, most)(source));
}

}  // namespace

std::shared_ptr<CloudService> CloudService::For(const CloudAccessPtr& access,
                                                std::string_view location) {
  constexpr size_t kMaxServices = 64;
  using Key = std::tuple<CloudAccess, Cloud, std::string>;
  static std::mutex mutex;
  static auto* const kServices = new std::map<Key, std::shared_ptr<CloudService>>;
  const std::scoped_lock lock(mutex);
  CheckCloudsUnfinished();
  if (kServices->size() > kMaxServices) kServices->clear();
  std::shared_ptr<CloudService>& service =
      (*kServices)[Key(*access, CloudOf(location).value(), AuthorityOf(location))];
  if (service) return service;
  service = MakeService(access, location);
  // Exit handlers run in reverse order. Loading OpenSSL first makes ours run before those of the
  // libraries that the service uses.
  Sha256Digest("");
  std::ignore = std::atexit(FinishClouds);
  return service;
}

std::optional<ObjectInfo> CloudService::Read(const ObjectName& object, std::string& bytes) {
  constexpr int kMaxTries = 100;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    std::optional<ObjectInfo> info = Inspect(object);
    if (!info) return std::nullopt;
    bytes.resize(std::max<int64_t>(info->size, 0));
    if (bytes.empty()) return info;
    const bool is_unchanged = ReadRange(object, *info, 0, bytes);
    if (is_unchanged) return info;
  }
  FailChanged({object.location});
}

HttpResponse CloudService::Send(const CloudRequest& request) {
  using Clock = std::chrono::steady_clock;
  using Retry = Outcome::Retry;
  // A cancelled run stays cancelled, so its scope would interrupt the clean-up too.
  std::optional<InterruptScope> no_interrupts;
  if (request.object.is_best_effort) no_interrupts.emplace([] {});
  Clock::time_point first_failure;
  for (int failures = 1;; ++failures) {
    Outcome outcome = TryToReach(request);
    if (outcome.response) return *std::move(outcome.response);
    if (failures == 1) first_failure = Clock::now();
    const std::chrono::duration<double> spent = Clock::now() - first_failure;
    const bool is_brief = outcome.retry == Retry::kBriefly || request.object.is_best_effort;
    const std::chrono::duration<double> allowed(is_brief ? 1 : access_->retry_seconds);
    if (outcome.retry == Retry::kNever || spent >= allowed) {
      const bool has_run_out = outcome.retry == Retry::kUntilDeadline && !is_brief;
      const std::string tries =
          Cat(" (tried ", failures, " times", has_run_out ? "; see s3_retry_seconds)" : ")");
      const std::string message =
          Cat("cannot ", request.verb, " '", request.object.location,
              "': ", access_->Scrub(outcome.problem), failures > 1 ? tries : "");
      if (IsDenial(outcome.status)) throw AccessDenied(message);
      Fail(Fault::kIo, message);
    }
    SleepInterruptibly(std::min(PauseAfter(failures), allowed - spent));
  }
}

CloudService::Outcome CloudService::TryToReach(const CloudRequest& request) {
  using Retry = Outcome::Retry;
  HttpOrigin origin;
  try {
    return Try(request, origin);
  } catch (const NetworkError& error) {
    const bool may_be_wrong_endpoint = error.kind() == NetworkError::Kind::kUnreachable &&
                                       request.may_be_first && !HasResponded(origin);
    Retry retry = may_be_wrong_endpoint ? Retry::kBriefly : Retry::kUntilDeadline;
    if (error.kind() == NetworkError::Kind::kLasting) retry = Retry::kNever;
    return {.problem = error.what(), .retry = retry};
  }
}

HttpRequest CloudService::Addressed(const CloudRequest& request, const HttpOrigin& origin,
                                    const std::string& path) {
  HttpRequest sent{request.method,     path,         request.headers, request.body, request.sink,
                   TimeoutOf(request), request.spool};
  char joint = '?';
  for (const auto& [name, value] : request.query) {
    sent.target += Cat(joint, name, '=', arrow::util::UriEscape(value));
    joint = '&';
  }
  sent.headers["host"] = origin.Authority();
  sent.headers["user-agent"] = "tammar/" TAMMAR_VERSION;
  return sent;
}

CloudService::Outcome CloudService::OutcomeOf(const CloudRequest& request, HttpResponse response,
                                              const std::vector<std::string>& said) {
  constexpr size_t kLongestMessage = 4000;
  const int status = response.status;
  if (response.is_success() || std::ranges::count(request.expected, status) > 0) {
    return {std::move(response)};
  }
  std::string problem = IsDenial(status) ? "ACCESS_DENIED" : Cat("status ", status);
  for (const std::string& text : said) {
    if (!text.empty() && text.size() < kLongestMessage) problem += ": " + text;
  }
  return {.problem = std::move(problem),
          .retry = IsTransient(status) ? Outcome::Retry::kUntilDeadline : Outcome::Retry::kNever,
          .status = status};
}

CloudService::Outcome CloudService::WithToken(TokenSource* tokens, HttpRequest& sent,
                                              const std::function<Outcome()>& send) {
  if (tokens == nullptr) return send();
  const AccessToken token = tokens->Current();
  if (!token.text.empty()) sent.headers["authorization"] = "Bearer " + token.text;
  Outcome outcome = send();
  if (outcome.response) return outcome;
  // The token is in no setting, so it has to be scrubbed here.
  outcome.problem = CloudAccess{.gcs = {.token = token.text}}.Scrub(std::move(outcome.problem));
  if (outcome.retry != Outcome::Retry::kNever) return outcome;
  if (token.text.empty()) outcome.problem += Cat("; no credentials were found: ", token.problem);
  const bool may_be_stale = outcome.status == 401 || token.text.empty();
  if (!may_be_stale) return outcome;
  const bool has_new_token = tokens->Renew(token);
  if (has_new_token) outcome.retry = Outcome::Retry::kBriefly;
  return outcome;
}

void CloudService::AskForRange(CloudRequest& request, int64_t offset, std::span<char> out) {
  request.headers["range"] = Cat("bytes=", offset, '-', offset + std::ssize(out) - 1);
  request.sink = out;
  request.expected = {404, 412, 416};
}

bool CloudService::HasBroughtRange(const CloudRequest& request, const HttpResponse& response,
                                   int64_t size) {
  if (!response.fills_sink) return false;
  if (response.status != 206) return std::ssize(request.sink) == size;
  const std::string& asked = request.headers.at("range");
  return response.header("content-range") ==
         Cat("bytes ", asked.substr(asked.find('=') + 1), '/', size);
}

void CloudService::FailPartialListing(const ObjectName& folder) {
  // Taking half a listing for the whole would lose rows.
  Fail(Fault::kIo, "cannot list '", folder.location, "': the server's answer is no whole listing");
}

Endpoint Endpoint::Parse(const std::string& url, std::string_view cloud) {
  arrow::util::Uri uri;
  const bool has_scheme = url.find("://") != std::string::npos;
  const arrow::Status parsed = uri.Parse(has_scheme ? url : "https://" + url);
  const std::string scheme = parsed.ok() ? AsciiLower(uri.scheme()) : "";
  const bool has_tls = scheme == "https";
  if ((!has_tls && scheme != "http") || uri.host().empty() ||
      url.find_first_of("@?") != std::string::npos) {
    Fail(Fault::kQuery, cloud, "'s endpoint must be http://HOST:PORT or https://HOST");
  }
  std::string path = EscapeKey(uri.path());
  while (path.ends_with('/')) path.pop_back();
  const int default_port = has_tls ? 443 : 80;
  return {{has_tls, uri.host(), uri.port() >= 0 ? uri.port() : default_port}, path};
}

std::string EscapeKey(std::string_view key) {
  std::vector<std::string> names;
  for (const std::string_view name : arrow::internal::SplitString(key, '/')) {
    names.push_back(arrow::util::UriEscape(name));
  }
  return JoinText(names, "/");
}

}  // namespace tammar::internal
