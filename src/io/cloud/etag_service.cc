#include "io/cloud/etag_service.h"

#include "io/cloud/replies.h"

namespace tammar::internal {

CloudRequest EtagService::RequestFor(std::string_view method, std::string_view verb,
                                     const ObjectName& object) {
  return {.method = method, .verb = verb, .object = object, .path = EscapeKey(object.key())};
}

std::optional<ObjectInfo> EtagService::Fetch(std::string_view method, const ObjectName& object,
                                             std::string& body) {
  CloudRequest request = RequestFor(method, "read", object);
  request.expected = {404};
  request.may_be_first = true;
  HttpResponse response = Send(request);
  if (!response.is_success()) return std::nullopt;
  ObjectInfo info{.size = ParseSize(response.header("content-length")),
                  .modified = ParseHeaderTime(response.header("last-modified")),
                  .version = PlainEtag(response.header("etag")),
                  .nonce = response.header(nonce_header_)};
  // Some servers and tools represent a folder by such an object.
  const std::string type = response.header("content-type");
  info.is_folder = info.size <= 0 && (type.starts_with("application/x-directory") ||
                                      type.starts_with("httpd/unix-directory") ||
                                      response.header("x-ms-meta-hdi_isfolder") == "true");
  body = std::move(response.body);
  return info;
}

std::optional<ObjectInfo> EtagService::Inspect(const ObjectName& object) {
  std::string none;
  return Fetch("HEAD", object, none);
}

std::optional<ObjectInfo> EtagService::Read(const ObjectName& object, std::string& bytes) {
  return Fetch("GET", object, bytes);
}

bool EtagService::ReadRange(const ObjectName& object, const ObjectInfo& known, int64_t offset,
                            std::span<char> out) {
  CloudRequest request = RequestFor("GET", "read", object);
  AskForRange(request, offset, out);
  if (!known.version.empty()) request.headers["if-match"] = QuotedEtag(known.version);
  const HttpResponse response = Send(request);
  // The ETag is compared here too, for servers that ignore If-Match.
  const std::string etag = PlainEtag(response.header("etag"));
  const bool is_other = !known.version.empty() && !etag.empty() && etag != known.version;
  return !is_other && HasBroughtRange(request, response, known.size);
}

bool EtagService::Delete(const ObjectName& object, const std::string& version) {
  CloudRequest request = RequestFor("DELETE", "delete", object);
  if (!version.empty()) request.headers["if-match"] = QuotedEtag(version);
  request.expected = {404, 412};
  return Send(request).status != 412;
}

CloudRequest EtagService::Describing(std::string_view method, const PendingWrite& write) const {
  CloudRequest request = RequestFor(method, "write", write.object);
  request.headers["content-type"] = "application/octet-stream";
  request.headers[nonce_header_] = write.nonce;
  return request;
}

WriteResult EtagService::Commit(CloudRequest request, const PendingWrite& write) {
  if (write.condition.must_be_absent) {
    request.headers["if-none-match"] = "*";
    request.expected.push_back(412);
  } else if (!write.condition.etag.empty()) {
    request.headers["if-match"] = QuotedEtag(write.condition.etag);
    request.expected.insert(request.expected.end(), {404, 412});
  }
  // A retry finds no parts if the first request has joined them.
  const bool has_parts = !write.parts.empty();
  if (has_parts) request.expected.push_back(404);
  const HttpResponse response = Send(request);
  if (response.is_success()) return {EtagOfWrite(response)};
  return {.has_lost_parts = has_parts && response.status == 404};
}

}  // namespace tammar::internal
