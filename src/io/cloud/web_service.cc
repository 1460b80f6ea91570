// Any web server. A file is read in ranges if the server gives those, and says which version each
// is of. Otherwise it is downloaded whole, and its version is a digest of its bytes.
#include <arrow/util/base64.h>
#include <arrow/util/string.h>
#include <arrow/util/uri.h>

#include "core/error.h"
#include "io/cloud/downloads.h"
#include "io/cloud/replies.h"
#include "io/cloud/service.h"
#include "net/socket.h"

namespace tammar::internal {
namespace {

// Escapes only what cannot stand in a request, as browsers do.
std::string EscapeTarget(std::string_view target) {
  std::string escaped;
  for (const char c : target) {
    const auto byte = static_cast<uint8_t>(c);
    const bool is_plain = byte > ' ' && byte < 0x7F;
    escaped += is_plain ? std::string(1, c) : '%' + arrow::HexEncode(&byte, 1);
  }
  return escaped;
}

// The server and the target of a request.
struct WebAddress {
  HttpOrigin origin;
  std::string target;

  // Throws a NetworkError if `url` is not an HTTP or HTTPS URL.
  static WebAddress Of(std::string_view url) {
    url = url.substr(0, url.find('#'));
    const size_t path = std::min(url.find_first_of("/?", url.find("://") + 3), url.size());
    const std::string_view rest = url.substr(path);
    try {
      return {Endpoint::Parse(std::string(url.substr(0, path)), "").origin,
              Cat(rest.starts_with('/') ? "" : "/", EscapeTarget(rest))};
    } catch (const Error&) {
      throw NetworkError(NetworkError::Kind::kLasting, "it does not lead to a web server");
    }
  }

  // Returns where a redirect to `link` leads.
  WebAddress Follow(const std::string& link) const {
    const std::string scheme = origin.has_tls ? "https:" : "http:";
    if (link.starts_with("//")) return Of(scheme + link);
    if (link.find("://") < link.find_first_of("/?")) return Of(link);
    std::string base;
    if (!link.starts_with('/')) {
      base = target.substr(0, target.find('?'));
      if (!link.starts_with('?')) base.resize(base.rfind('/') + 1);
    }
    return Of(Cat(scheme, "//", origin.Authority(), base, link));
  }
};

bool IsRedirect(const HttpResponse& response) {
  return response.status / 100 == 3 && !response.header("location").empty();
}

// Returns an empty string unless the headers tell this version from any other. A weak ETag does
// not.
std::string VersionOfResponse(const HttpResponse& response) {
  const std::string etag = response.header("etag");
  if (!etag.empty() && !etag.starts_with("W/")) return "etag:" + PlainEtag(etag);
  const std::time_t modified = ParseHeaderTime(response.header("last-modified"));
  // The time has whole seconds, so a file that has just changed can change again unseen.
  const bool is_settled = modified > 0 && ParseHeaderTime(response.header("date")) > modified + 1;
  return is_settled ? Cat("time:", modified) : "";
}

class WebService final : public CloudService {
 public:
  using CloudService::CloudService;

  // This asks for the first byte. A signed URL does not allow HEAD, and that would not show whether
  // ranges work.
  std::optional<ObjectInfo> Inspect(const ObjectName& object) override {
    auto download = std::make_shared<Download>();
    CloudRequest request = WholeRequest(object, *download);
    request.headers["range"] = "bytes=0-0";
    request.expected.push_back(416);
    request.may_be_first = true;
    HttpResponse response = Send(request);
    ObjectInfo info{.modified = ParseHeaderTime(response.header("last-modified"))};
    if (response.status == 206) {
      const std::string range = response.header("content-range");
      info.size = ParseSize(range.substr(range.find('/') + 1));
      info.version = VersionOfResponse(response);
      if (info.size >= 0 && !info.version.empty()) return info;
    }
    if (response.status == 206 || response.status == 416) {
      response = Send(WholeRequest(object, *download));
    }
    if (!response.is_success()) return std::nullopt;
    Keep(object, response, *download);
    FindOrFetch(download->version(), [&] { return download; });
    info.size = download->size();
    info.version = download->version();
    return info;
  }

  bool ReadRange(const ObjectName& object, const ObjectInfo& known, int64_t offset,
                 std::span<char> out) override {
    if (IsDownloadVersion(known.version)) {
      const DownloadPtr download = FindOrFetch(known.version, [&] { return Fetch(object); });
      if (!download || download->size() != known.size) return false;
      download->Read(offset, out);
      return true;
    }
    CloudRequest request{.method = "GET", .verb = "read", .object = object};
    AskForRange(request, offset, out);
    const HttpResponse response = Send(request);
    return VersionOfResponse(response) == known.version &&
           HasBroughtRange(request, response, known.size);
  }

  std::optional<ListedPage> List(const ObjectName& folder, const ListQuery& /*query*/) override {
    Fail(Fault::kIo, "cannot list '", folder.location, "': a web server has no folders");
  }
  WriteResult Put(PendingWrite& write, std::string_view /*bytes*/) override {
    FailReadOnly(write.object);
  }
  WriteResult Copy(PendingWrite& write, const DataFile& /*from*/) override {
    FailReadOnly(write.object);
  }
  void SendPart(PendingWrite& write, std::string_view /*bytes*/) override {
    FailReadOnly(write.object);
  }
  WriteResult JoinParts(PendingWrite& write, std::string_view /*last*/) override {
    FailReadOnly(write.object);
  }
  bool Delete(const ObjectName& object, const std::string& /*version*/) override {
    FailReadOnly(object);
  }

 private:
  [[noreturn]] static void FailReadOnly(const ObjectName& object) {
    Fail(Fault::kIo, "cannot write '", object.location, "': a web server is only read");
  }

  static CloudRequest WholeRequest(const ObjectName& object, const Download& download) {
    return {.method = "GET",
            .verb = "read",
            .object = object,
            .spool = download.descriptor(),
            .expected = {404, 410}};
  }

  static void Keep(const ObjectName& object, const HttpResponse& response, Download& download) {
    // A status such as 202 says that the file is yet to be made.
    if (response.status != 200) {
      Fail(Fault::kIo, "cannot read '", object.location, "': status ", response.status);
    }
    download.Finish();
  }

  DownloadPtr Fetch(const ObjectName& object) {
    auto download = std::make_shared<Download>();
    const HttpResponse response = Send(WholeRequest(object, *download));
    if (!response.is_success()) return nullptr;
    Keep(object, response, *download);
    return download;
  }

  // Each request follows the redirects anew, since they often lead to URLs that soon expire.
  Outcome Try(const CloudRequest& request, HttpOrigin& origin) override {
    constexpr int kMaxRedirects = 10;
    const WebSecrets& secrets = access().web;
    const WebAddress first = WebAddress::Of(
        Cat(request.object.location, secrets.query.empty() ? "" : "?", secrets.query));
    WebAddress address = first;
    for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
      origin = address.origin;
      HttpRequest sent = Addressed(request, origin, address.target);
      sent.headers["accept"] = "*/*";
      sent.headers["accept-encoding"] = "identity";
      if (!secrets.user.empty() && origin == first.origin) {
        const bool has_password = secrets.user.find(':') != std::string::npos;
        const std::string user =
            Cat(arrow::util::UriUnescape(secrets.user), has_password ? "" : ":");
        sent.headers["authorization"] = "Basic " + arrow::util::base64_encode(user);
      }
      HttpResponse response = SendHttpRequest(origin, sent);
      if (!IsRedirect(response)) return OutcomeOf(request, std::move(response), {});
      address = address.Follow(response.header("location"));
      if (origin.has_tls && !address.origin.has_tls) {
        return {.problem = "it redirects from https to http"};
      }
    }
    return {.problem = "it redirects too often"};
  }
};

}  // namespace

std::shared_ptr<CloudService> MakeWebService(CloudAccessPtr access) {
  return std::make_shared<WebService>(std::move(access));
}

}  // namespace tammar::internal
