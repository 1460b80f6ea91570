// Amazon's S3, and the servers that are compatible with it.
#include <arrow/util/base64.h>
#include <arrow/util/uri.h>

#include <algorithm>
#include <mutex>

#include "core/error.h"
#include "io/cloud/etag_service.h"
#include "io/cloud/replies.h"
#include "io/cloud/s3_signing.h"
#include "io/parallel.h"
#include "net/openssl.h"

namespace tammar::internal {
namespace {

constexpr const char* kFirstRegion = "us-east-1";
// One request could copy 5 GB, but parts are copied side by side, and cost less to repeat.
constexpr int64_t kCopiedPartBytes = int64_t{256} << 20;

// Whether `name` can stand between two dots of a host's name.
bool IsHostLabel(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-';
  });
}

std::string PathBelow(const std::string& root, const std::string& path) {
  return path.empty() && !root.empty() ? root : Cat(root, '/', path);
}

bool IsTransientOnS3(const std::string& code) {
  return code == "RequestTimeout" || code == "SlowDown" || code == "InternalError" ||
         code == "ServiceUnavailable" || code == "OperationAborted" ||
         code == "ConditionalRequestConflict";
}

// XML cannot hold every key, so servers escape them as in a form, if they say so.
class ListedNames {
 public:
  explicit ListedNames(std::string_view page)
      : are_escaped_(XmlText(page, "EncodingType") == "url") {}

  std::string In(std::string_view entry, std::string_view element) const {
    std::string name = XmlText(entry, element);
    if (!are_escaped_) return name;
    std::ranges::replace(name, '+', ' ');
    return arrow::util::UriUnescape(name);
  }

 private:
  bool are_escaped_;
};

// The source is not pinned to its ETag: SeaweedFS refuses that for any object that came in parts.
void CopyFrom(const DataFile& from, CloudRequest& request) {
  request.headers["x-amz-copy-source"] = EscapeKey(from.path.substr(from.path.find("://") + 2));
  request.is_slow = true;
}

class S3Service final : public EtagService {
 public:
  S3Service(CloudAccessPtr given, std::string bucket)
      : EtagService(std::move(given), "x-amz-meta-tammar-write"),
        bucket_(std::move(bucket)),
        keys_(access().s3),
        region_(access().s3.region) {
    if (!access().s3.endpoint.empty()) {
      endpoint_ = Endpoint::Parse(access().s3.endpoint, "S3");
      endpoint_->path += '/' + EscapeKey(bucket_);
      if (region_.empty()) region_ = kFirstRegion;
    } else if (!region_.empty() && !IsHostLabel(region_)) {
      Fail(Fault::kQuery, "S3's region must be a name such as ", kFirstRegion);
    }
  }

  std::optional<ListedPage> List(const ObjectName& folder, const ListQuery& query) override {
    CloudRequest request{.method = "GET",
                         .verb = "list",
                         .object = folder,
                         .query = {{"list-type", "2"},
                                   {"encoding-type", "url"},
                                   {"prefix", query.prefix},
                                   {"max-keys", Cat(query.most)}},
                         .expected = {404},
                         .may_be_first = true};
    if (!query.recursive) request.query["delimiter"] = "/";
    if (!query.token.empty()) request.query["continuation-token"] = query.token;
    const HttpResponse response = Send(request);
    if (!response.is_success()) return std::nullopt;
    const std::string& xml = response.body;
    const bool is_last = XmlText(xml, "IsTruncated") != "true";
    ListedPage page{.next = is_last ? "" : XmlText(xml, "NextContinuationToken")};
    if (xml.find("</ListBucketResult>") == std::string::npos || (!is_last && page.next.empty())) {
      FailPartialListing(folder);
    }
    const ListedNames names(xml);
    for (const std::string_view entry : XmlElements(xml, "CommonPrefixes")) {
      page.prefixes.push_back(names.In(entry, "Prefix"));
    }
    for (const std::string_view entry : XmlElements(xml, "Contents")) {
      page.objects.push_back({names.In(entry, "Key"), ParseSize(XmlText(entry, "Size")),
                              ParseListedTime(XmlText(entry, "LastModified")),
                              PlainEtag(XmlText(entry, "ETag"))});
    }
    return page;
  }

  WriteResult Put(PendingWrite& write, std::string_view bytes) override {
    CloudRequest request = Describing("PUT", write);
    request.body = bytes;
    return Commit(std::move(request), write);
  }

  WriteResult Copy(PendingWrite& write, const DataFile& from) override {
    if (from.size > kCopiedPartBytes) {
      CopyParts(write, from);
      return Complete(write);
    }
    CloudRequest request = Describing("PUT", write);
    request.headers["x-amz-metadata-directive"] = "REPLACE";
    CopyFrom(from, request);
    return Commit(std::move(request), write);
  }

  void SendPart(PendingWrite& write, std::string_view bytes) override {
    if (write.id.empty()) BeginParts(write);
    CloudRequest request = PartRequest(write, write.parts.size());
    request.body = bytes;
    write.parts.push_back(EtagOfWrite(Send(request)));
  }

  WriteResult JoinParts(PendingWrite& write, std::string_view last) override {
    SendPart(write, last);
    return Complete(write);
  }

  void AbortWrite(const PendingWrite& write) override {
    CloudRequest request = RequestFor("DELETE", "write", write.object);
    request.query["uploadId"] = write.id;
    Send(request);
  }

  void AbortWrites(const ObjectName& folder, const std::string& prefix) override {
    // Keys that may write need not be allowed to see or abort uploads.
    const std::vector<int> unable = {403, 404, 501};
    CloudRequest request{.method = "GET",
                         .verb = "list",
                         .object = folder,
                         .query = {{"uploads", ""}, {"encoding-type", "url"}, {"prefix", prefix}},
                         .expected = unable};
    for (bool has_more = true; has_more;) {
      const std::string page = Send(request).body;
      const ListedNames names(page);
      const std::vector<std::string_view> uploads = XmlElements(page, "Upload");
      ForEachRequest(uploads.size(), /*is_remote=*/true, [&](size_t i) {
        const std::string key = names.In(uploads[i], "Key");
        const std::string id = XmlText(uploads[i], "UploadId");
        if (!key.starts_with(prefix) || id.empty()) return;
        Send({.method = "DELETE",
              .verb = "delete",
              .object = folder,
              .path = EscapeKey(key),
              .query = {{"uploadId", id}},
              .expected = unable});
      });
      has_more = XmlText(page, "IsTruncated") == "true" && !uploads.empty();
      request.query["key-marker"] = names.In(page, "NextKeyMarker");
      request.query["upload-id-marker"] = XmlText(page, "NextUploadIdMarker");
    }
  }

 private:
  static CloudRequest PartRequest(const PendingWrite& write, size_t part) {
    CloudRequest request = RequestFor("PUT", "write", write.object);
    request.query = {{"partNumber", Cat(part + 1)}, {"uploadId", write.id}};
    return request;
  }

  void BeginParts(PendingWrite& write) {
    CloudRequest request = Describing("POST", write);
    request.query["uploads"] = "";
    write.id = XmlText(Send(request).body, "UploadId");
    if (write.id.empty()) {
      Fail(Fault::kIo, "cannot write '", write.object.location, "': the server began no upload");
    }
  }

  void CopyParts(PendingWrite& write, const DataFile& from) {
    constexpr size_t kPartsAtOnce = 8;
    const int64_t part_bytes = std::max(kCopiedPartBytes, from.size / kMaxUploadParts + 1);
    BeginParts(write);
    write.parts.resize((from.size + part_bytes - 1) / part_bytes);
    ForEachOnThreads(write.parts.size(), kPartsAtOnce, [&](size_t part) {
      const int64_t start = part * part_bytes;
      CloudRequest request = PartRequest(write, part);
      CopyFrom(from, request);
      request.headers["x-amz-copy-source-range"] =
          Cat("bytes=", start, '-', std::min(from.size, start + part_bytes) - 1);
      write.parts[part] = EtagOfWrite(Send(request));
    });
    const std::optional<ObjectInfo> now = Inspect({from.path, write.object.is_best_effort});
    const bool is_same =
        now && now->size == from.size && (from.etag.empty() || now->version == from.etag);
    if (!is_same) FailChanged(from);
  }

  WriteResult Complete(const PendingWrite& write) {
    std::string parts =
        R"(<CompleteMultipartUpload xmlns="http://s3.amazonaws.com/doc/2006-03-01/">)";
    for (size_t part = 0; part < write.parts.size(); ++part) {
      parts += Cat("<Part><PartNumber>", part + 1, "</PartNumber><ETag>",
                   QuotedEtag(write.parts[part]), "</ETag></Part>");
    }
    parts += "</CompleteMultipartUpload>";
    CloudRequest request = RequestFor("POST", "write", write.object);
    request.query["uploadId"] = write.id;
    request.headers["content-type"] = "application/xml";
    request.body = parts;
    request.is_slow = true;
    return Commit(std::move(request), write);
  }

  Outcome Try(const CloudRequest& request, HttpOrigin& origin) override {
    // An error names the origin even if the search for the region is what fails.
    origin = AddressIn(kFirstRegion).origin;
    const std::string region = Region();
    const Endpoint address = AddressIn(region);
    origin = address.origin;
    HttpRequest sent = Addressed(request, origin, PathBelow(address.path, request.path));
    if (access().s3.requester_pays) sent.headers["x-amz-request-payer"] = "requester";
    if (request.method == "PUT" && !request.is_slow) {
      sent.headers["content-md5"] = arrow::util::base64_encode(Md5Digest(request.body));
    }
    const S3Keys keys = keys_.Current();
    const std::time_t now = std::time(nullptr) + clock_offset_;
    SignRequest(sent, keys, region, now);
    HttpResponse response = SendHttpRequest(origin, sent);
    const bool is_refusal = response.status == 301 || response.status == 307 ||
                            response.status == 400 || response.status == 403;
    bool has_learned = false;
    if (is_refusal) has_learned = LearnFrom(response, region, now);
    // Keys may expire on the way.
    const bool has_new_keys = is_refusal && keys_.Current().access_key != keys.access_key;
    Outcome outcome = OutcomeByCode(request, std::move(response));
    // Keys from the credentials chain are in no setting, so they have to be scrubbed here.
    const CloudAccess used{{.access_key = keys.access_key,
                            .secret_key = keys.secret_key,
                            .session_token = keys.session_token}};
    outcome.problem = used.Scrub(std::move(outcome.problem));
    if (has_learned || has_new_keys) outcome.retry = Outcome::Retry::kBriefly;
    return outcome;
  }

  static int StatusOfLateFailure(const std::string& code) {
    if (code == "PreconditionFailed") return 412;
    return code.empty() ? 500 : 400;
  }

  static Outcome OutcomeByCode(const CloudRequest& request, HttpResponse response) {
    // A server that takes long says "200 OK" first, and may then still fail.
    const bool is_late_failure =
        request.is_slow && response.is_success() && XmlElements(response.body, "ETag").empty();
    if (response.is_success() && !is_late_failure) return {std::move(response)};
    const std::string code = XmlText(response.body, "Code");
    const std::string message = XmlText(response.body, "Message");
    if (is_late_failure) response.status = StatusOfLateFailure(code);
    Outcome outcome = OutcomeOf(request, std::move(response), {code, message});
    if (IsTransientOnS3(code)) outcome.retry = Outcome::Retry::kUntilDeadline;
    return outcome;
  }

  Endpoint AddressIn(const std::string& region) const {
    if (endpoint_) return *endpoint_;
    const std::string host =
        Cat("s3.", region, ".amazonaws.com", region.starts_with("cn-") ? ".cn" : "");
    // AWS's certificates cover one more label, so a name with dots must go in the path.
    if (!IsHostLabel(bucket_)) return {{.host = host}, '/' + EscapeKey(bucket_)};
    return {{.host = Cat(bucket_, '.', host)}};
  }

  // Returns the bucket's region. If the settings leave it open, AWS is asked.
  std::string Region() {
    {
      const std::scoped_lock lock(mutex_);
      if (!region_.empty()) return region_;
    }
    // Every region tells anyone which region a bucket is in, even as it refuses the request.
    const auto [origin, root] = AddressIn(kFirstRegion);
    const HttpResponse response =
        SendHttpRequest(origin, {.method = "HEAD",
                                 .target = PathBelow(root, ""),
                                 .headers = {{"host", origin.Authority()}},
                                 .timeout = std::chrono::seconds(10)});
    std::string named = response.header("x-amz-bucket-region");
    if (!IsHostLabel(named)) return kFirstRegion;
    const std::scoped_lock lock(mutex_);
    region_ = named;
    return named;
  }

  // Adopts the region or the time that a refusal names. Returns false if neither is new.
  bool LearnFrom(const HttpResponse& refusal, const std::string& region, std::time_t signed_at) {
    // S3 refuses what was signed a quarter of an hour from its own time.
    constexpr std::time_t kMaxSkewSeconds = 600;
    const std::string named = refusal.header("x-amz-bucket-region");
    if (IsHostLabel(named) && named != region) {
      const std::scoped_lock lock(mutex_);
      region_ = named;
      return true;
    }
    const std::time_t server_time = ParseHeaderTime(refusal.header("date"));
    if (server_time == 0 || std::abs(server_time - signed_at) < kMaxSkewSeconds) return false;
    clock_offset_ = server_time - std::time(nullptr);
    return true;
  }

  const std::string bucket_;
  const KeySource keys_;
  std::optional<Endpoint> endpoint_;
  std::mutex mutex_;
  std::string region_;
  // How many seconds the server's clock is ahead of ours.
  std::atomic<std::time_t> clock_offset_ = 0;
};

}  // namespace

std::shared_ptr<CloudService> MakeS3Service(CloudAccessPtr access, std::string_view location) {
  return std::make_shared<S3Service>(std::move(access), std::string(AuthorityOf(location)));
}

}  // namespace tammar::internal
