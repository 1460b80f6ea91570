// Google Cloud Storage, through its JSON API. An object's version is its generation.
#include <arrow/util/base64.h>
#include <arrow/util/uri.h>

#include "core/error.h"
#include "expr/json_document.h"
#include "io/cloud/replies.h"
#include "io/cloud/service.h"
#include "io/cloud/tokens.h"
#include "net/openssl.h"

namespace tammar::internal {
namespace {

constexpr const char* kNonceKey = "tammar-write";

// These two accept a null pointer, which stands for a missing value.
const JsonValue* MemberOf(const JsonValue* object, std::string_view name) {
  if (object == nullptr) return nullptr;
  for (const JsonValue& key : object->keys()) {
    if (key.HasContent(name)) return key.next();
  }
  return nullptr;
}

std::string MemberText(const JsonValue* object, std::string_view name) {
  const JsonValue* value = MemberOf(object, name);
  if (IsNull(value)) return "";
  return value->is_string() ? value->Unquoted() : std::string(value->text);
}

ObjectInfo InfoOfResource(const JsonValue* resource) {
  return {MemberText(resource, "name"), ParseSize(MemberText(resource, "size")),
          ParseListedTime(MemberText(resource, "updated")), MemberText(resource, "generation"),
          MemberText(MemberOf(resource, "metadata"), kNonceKey)};
}

// Returns the JSON that describes the new object. `more` has further members, each after a comma.
std::string NewResource(const PendingWrite& write, std::string_view more = "") {
  std::string json = R"({"name":)";
  AppendJsonString(write.object.key(), json);
  return Cat(json, R"(,"contentType":"application/octet-stream","metadata":{")", kNonceKey,
             R"(":")", write.nonce, R"("})", more, '}');
}

WriteResult ResultOfResource(const PendingWrite& write, const JsonValue* resource) {
  std::string generation = MemberText(resource, "generation");
  if (generation.empty()) {
    Fail(Fault::kIo, "cannot write '", write.object.location, "': the server named no generation");
  }
  return {std::move(generation)};
}

class GcsService final : public CloudService {
 public:
  GcsService(CloudAccessPtr given, std::string_view bucket)
      : CloudService(std::move(given)),
        endpoint_(Endpoint::Parse(
            access().gcs.endpoint.empty() ? "storage.googleapis.com" : access().gcs.endpoint,
            "Google Cloud Storage")),
        objects_(Cat("/b/", arrow::util::UriEscape(bucket), "/o")) {}

  std::optional<ObjectInfo> Inspect(const ObjectName& object) override {
    CloudRequest request = RequestFor("GET", "read", object);
    request.expected = {404};
    request.may_be_first = true;
    const HttpResponse response = Send(request);
    if (!response.is_success()) return std::nullopt;
    return InfoOfResource(JsonDocument().TryParse(response.body));
  }

  bool ReadRange(const ObjectName& object, const ObjectInfo& known, int64_t offset,
                 std::span<char> out) override {
    CloudRequest request = RequestFor("GET", "read", object);
    request.path.insert(0, "/download");
    request.query["alt"] = "media";
    if (!known.version.empty()) request.query["ifGenerationMatch"] = known.version;
    // Otherwise an object that is stored with that encoding would come unpacked, and whole.
    request.headers["accept-encoding"] = "gzip";
    AskForRange(request, offset, out);
    const HttpResponse response = Send(request);
    // The generation is compared here too, for servers that ignore the condition.
    const std::string generation = response.header("x-goog-generation");
    const bool is_other =
        !known.version.empty() && !generation.empty() && generation != known.version;
    return !is_other && HasBroughtRange(request, response, known.size);
  }

  std::optional<ListedPage> List(const ObjectName& folder, const ListQuery& query) override {
    CloudRequest request{
        .method = "GET",
        .verb = "list",
        .object = folder,
        .path = Cat(kApi, objects_),
        .query = {{"prefix", query.prefix},
                  {"maxResults", Cat(query.most)},
                  {"fields", "kind,nextPageToken,prefixes,items(name,size,updated,generation)"}},
        .expected = {404},
        .may_be_first = true};
    if (!query.recursive) request.query["delimiter"] = "/";
    if (!query.token.empty()) request.query["pageToken"] = query.token;
    const HttpResponse response = Send(request);
    if (!response.is_success()) return std::nullopt;
    JsonDocument document;
    const JsonValue* listing = document.TryParse(response.body);
    if (MemberText(listing, "kind") != "storage#objects") FailPartialListing(folder);
    ListedPage page{.next = MemberText(listing, "nextPageToken")};
    if (const JsonValue* prefixes = MemberOf(listing, "prefixes")) {
      for (const JsonValue& prefix : prefixes->elements()) {
        if (!prefix.is_string()) FailPartialListing(folder);
        page.prefixes.push_back(prefix.Unquoted());
      }
    }
    if (const JsonValue* items = MemberOf(listing, "items")) {
      for (const JsonValue& item : items->elements()) page.objects.push_back(InfoOfResource(&item));
    }
    return page;
  }

  WriteResult Put(PendingWrite& write, std::string_view bytes) override {
    // The nonce is random, so the bytes do not contain it.
    const std::string boundary = "tammar-" + write.nonce;
    const std::string digest = arrow::util::base64_encode(Md5Digest(bytes));
    const std::string body =
        Cat("--", boundary, "\r\nContent-Type: application/json\r\n\r\n",
            NewResource(write, Cat(R"(,"md5Hash":")", digest, '"')), "\r\n--", boundary,
            "\r\nContent-Type: application/octet-stream\r\n\r\n", bytes, "\r\n--", boundary, "--");
    CloudRequest request = Creating(write, Cat("/upload", kApi, objects_));
    request.query["uploadType"] = "multipart";
    request.headers["content-type"] = "multipart/related; boundary=" + boundary;
    request.body = body;
    const HttpResponse response = Send(request);
    if (!response.is_success()) return {};
    return ResultOfResource(write, JsonDocument().TryParse(response.body));
  }

  WriteResult Copy(PendingWrite& write, const DataFile& from) override {
    const std::string resource = NewResource(write);
    CloudRequest request = Creating(
        write, Cat(kApi, PathOf(KeyOf(from.path)), "/rewriteTo", PathOf(write.object.key())));
    request.body = resource;
    request.is_slow = true;
    // A large object may take several requests.
    while (true) {
      const HttpResponse response = Send(request);
      if (!response.is_success()) return {};
      JsonDocument document;
      const JsonValue* progress = document.TryParse(response.body);
      const std::string token = MemberText(progress, "rewriteToken");
      if (MemberText(progress, "done") == "true" || token.empty()) {
        return ResultOfResource(write, MemberOf(progress, "resource"));
      }
      request.query["rewriteToken"] = token;
    }
  }

  // A write whose condition fails at its start gets no id, and its parts go nowhere.
  void SendPart(PendingWrite& write, std::string_view bytes) override {
    if (write.parts.empty()) BeginParts(write);
    write.parts.emplace_back();
    if (write.id.empty()) return;
    const int status = SendChunk(write, bytes, "*").status;
    if (status == 412) {
      write.id.clear();
    } else if (status != kIncomplete) {
      Fail(Fault::kIo, "cannot write '", write.object.location, "': its upload has been aborted");
    }
  }

  WriteResult JoinParts(PendingWrite& write, std::string_view last) override {
    if (write.id.empty()) return {};
    const HttpResponse response = SendChunk(write, last, Cat(write.bytes_sent + std::ssize(last)));
    if (!response.is_success()) return {.has_lost_parts = response.status != 412};
    return ResultOfResource(write, JsonDocument().TryParse(response.body));
  }

  void AbortWrite(const PendingWrite& write) override {
    constexpr int kCancelled = 499;
    Send({.method = "DELETE",
          .verb = "write",
          .object = write.object,
          .path = write.id,
          .headers = {{"content-length", "0"}},
          .expected = {kCancelled}});
  }

  bool Delete(const ObjectName& object, const std::string& version) override {
    CloudRequest request = RequestFor("DELETE", "delete", object);
    if (!version.empty()) request.query["ifGenerationMatch"] = version;
    request.expected = {404, 412};
    return Send(request).status != 412;
  }

 private:
  static constexpr std::string_view kApi = "/storage/v1";
  static constexpr int kIncomplete = 308;

  std::string PathOf(std::string_view key) const {
    return Cat(objects_, '/', arrow::util::UriEscape(key));
  }

  CloudRequest RequestFor(std::string_view method, std::string_view verb,
                          const ObjectName& object) const {
    return {method, verb, object, Cat(kApi, PathOf(object.key()))};
  }

  static CloudRequest Creating(const PendingWrite& write, std::string path) {
    CloudRequest request{"POST", "write", write.object, std::move(path)};
    request.headers["content-type"] = "application/json";
    if (write.condition.is_empty()) return request;
    request.query["ifGenerationMatch"] =
        write.condition.must_be_absent ? "0" : write.condition.etag;
    request.expected = {412};
    return request;
  }

  // The id of a resumable upload is the target of its session.
  void BeginParts(PendingWrite& write) {
    const std::string resource = NewResource(write);
    CloudRequest request = Creating(write, Cat("/upload", kApi, objects_));
    request.query["uploadType"] = "resumable";
    request.body = resource;
    const HttpResponse response = Send(request);
    if (!response.is_success()) return;
    const std::string session = response.header("location");
    const size_t query = session.find('?');
    if (query == std::string::npos) {
      Fail(Fault::kIo, "cannot write '", write.object.location, "': the server began no upload");
    }
    write.id = request.path + session.substr(query);
  }

  // The server may keep only the start of what it is sent. It passes over bytes that it has, so a
  // request can be repeated. `total` is the object's size, or "*" if more will come.
  HttpResponse SendChunk(PendingWrite& write, std::string_view bytes, const std::string& total) {
    const int64_t end = write.bytes_sent + std::ssize(bytes);
    while (true) {
      HttpResponse response = Send({.method = "PUT",
                                    .verb = "write",
                                    .object = write.object,
                                    .path = write.id,
                                    .headers = {{"content-range", Cat("bytes ", write.bytes_sent,
                                                                      '-', end - 1, '/', total)}},
                                    .body = bytes,
                                    .expected = {kIncomplete, 404, 410, 412}});
      if (response.status != kIncomplete) return response;
      const std::string range = response.header("range");
      const int64_t kept = ParseSize(range.substr(range.find('-') + 1)) + 1;
      if (kept <= write.bytes_sent || kept > end) {
        Fail(Fault::kIo, "cannot write '", write.object.location, "': the server has ", kept,
             " of its first ", end, " bytes");
      }
      bytes.remove_prefix(kept - write.bytes_sent);
      write.bytes_sent = kept;
      if (bytes.empty()) return response;
    }
  }

  Outcome Try(const CloudRequest& request, HttpOrigin& origin) override {
    const GcsSettings& settings = access().gcs;
    origin = endpoint_.origin;
    HttpRequest sent = Addressed(request, origin, endpoint_.path + request.path);
    if (!settings.token.empty()) sent.headers["authorization"] = "Bearer " + settings.token;
    const bool needs_token = settings.token.empty() && !settings.anonymous;
    return WithToken(needs_token ? &TokenSource::Of(Cloud::kGcs) : nullptr, sent, [&] {
      HttpResponse response = SendHttpRequest(origin, sent);
      if (response.is_success()) return Outcome{std::move(response)};
      const std::string message =
          MemberText(MemberOf(JsonDocument().TryParse(response.body), "error"), "message");
      return OutcomeOf(request, std::move(response), {message});
    });
  }

  const Endpoint endpoint_;
  // The path of the bucket's objects.
  const std::string objects_;
};

}  // namespace

std::shared_ptr<CloudService> MakeGcsService(CloudAccessPtr access, std::string_view location) {
  return std::make_shared<GcsService>(std::move(access), AuthorityOf(location));
}

}  // namespace tammar::internal
