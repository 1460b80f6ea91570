#include "io/cloud/s3_signing.h"

#include <arrow/filesystem/s3fs.h>
#include <arrow/util/string.h>

#include <tuple>

#include "core/arrow_status.h"
#include "core/ascii.h"
#include "net/openssl.h"

namespace tammar::internal {
namespace {

std::string LowerHex(std::string_view bytes) { return AsciiLower(arrow::HexEncode(bytes)); }

std::string BasicTimeText(std::time_t time) {
  std::tm fields{};
  gmtime_r(&time, &fields);
  char text[sizeof "20240305T100000Z"];
  return {text, std::strftime(text, sizeof text, "%Y%m%dT%H%M%SZ", &fields)};
}

}  // namespace

KeySource::KeySource(const S3Settings& settings)
    : given_{settings.access_key, settings.secret_key, settings.session_token} {
  if (settings.anonymous || !settings.access_key.empty()) return;
  Check(arrow::fs::EnsureS3Initialized());
  chain_ = std::make_shared<arrow::fs::S3Options>(arrow::fs::S3Options::Defaults());
}

S3Keys KeySource::Current() const {
  // A search that finds nothing ends only when the machine's metadata service has timed out.
  constexpr std::time_t kSecondsBetweenSearches = 30;
  constexpr int kMaxRounds = 3;
  if (!chain_ || std::time(nullptr) < next_search_) return given_;
  if (arrow::fs::IsS3Finalized()) Fail(Fault::kIo, "AWS's library has been shut down");
  S3Keys keys;
  // The chain gives one of the three values at a time, and may renew the keys in between.
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::string access_key = chain_->GetAccessKey();
    if (access_key == keys.access_key) break;
    keys = {access_key, chain_->GetSecretKey(), chain_->GetSessionToken()};
  }
  if (keys.access_key.empty()) next_search_ = std::time(nullptr) + kSecondsBetweenSearches;
  return keys;
}

void SignRequest(HttpRequest& request, const S3Keys& keys, const std::string& region,
                 std::time_t now) {
  constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";
  if (keys.access_key.empty()) return;
  const std::string time = BasicTimeText(now);
  const std::string day = time.substr(0, time.find('T'));
  // The signed header Content-MD5 vouches for a body.
  const std::string payload =
      request.body.empty() ? LowerHex(Sha256Digest("")) : "UNSIGNED-PAYLOAD";
  request.headers["x-amz-date"] = time;
  request.headers["x-amz-content-sha256"] = payload;
  if (!keys.session_token.empty()) request.headers["x-amz-security-token"] = keys.session_token;

  std::string lines;
  std::vector<std::string_view> names;
  for (const auto& [name, value] : request.headers) {
    // Proxies may change the others.
    if (name != "host" && !name.starts_with("content-") && !name.starts_with("x-amz-")) continue;
    lines += Cat(name, ':', value, '\n');
    names.push_back(name);
  }
  const std::string signed_names = JoinText(names, ";");
  const std::string& target = request.target;
  const size_t path_end = target.find('?');
  const std::string query = path_end == std::string::npos ? "" : target.substr(path_end + 1);
  const std::string canonical = Cat(request.method, '\n', target.substr(0, path_end), '\n', query,
                                    '\n', lines, '\n', signed_names, '\n', payload);

  const std::vector<std::string> scope = {day, region, "s3", "aws4_request"};
  std::string key = "AWS4" + keys.secret_key;
  for (const std::string& element : scope) key = HmacSha256(key, element);
  const std::string statement = Cat(kAlgorithm, '\n', time, '\n', JoinText(scope, "/"), '\n',
                                    LowerHex(Sha256Digest(canonical)));
  request.headers["authorization"] =
      Cat(kAlgorithm, " Credential=", keys.access_key, '/', JoinText(scope, "/"),
          ", SignedHeaders=", signed_names, ", Signature=", LowerHex(HmacSha256(key, statement)));
}

void FinishKeyChains() {
  if (arrow::fs::IsS3Initialized()) std::ignore = arrow::fs::EnsureS3Finalized();
}

}  // namespace tammar::internal
