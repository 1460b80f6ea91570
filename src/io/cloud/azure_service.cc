// Azure's Blob Storage. It serves Data Lake Storage too, where each folder is an empty blob.
#include <arrow/result.h>
#include <arrow/util/base64.h>
#include <arrow/util/uri.h>

#include "core/error.h"
#include "core/interrupt.h"
#include "io/cloud/etag_service.h"
#include "io/cloud/replies.h"
#include "io/cloud/tokens.h"
#include "net/openssl.h"

namespace tammar::internal {
namespace {

// Returns the text that Azure's Shared Key scheme signs.
std::string TextToSign(const CloudRequest& request, const HttpRequest& sent,
                       const std::string& account) {
  HttpHeaders headers = sent.headers;
  if (!sent.body.empty()) headers["content-length"] = Cat(sent.body.size());
  std::string text = Cat(sent.method, '\n');
  for (const char* name :
       {"content-encoding", "content-language", "content-length", "content-md5", "content-type",
        "date", "if-modified-since", "if-match", "if-none-match", "if-unmodified-since", "range"}) {
    text += Cat(headers[name], '\n');
  }
  for (const auto& [name, value] : sent.headers) {
    if (name.starts_with("x-ms-")) text += Cat(name, ':', value, '\n');
  }
  text += Cat('/', account, sent.target.substr(0, sent.target.find('?')));
  for (const auto& [name, value] : request.query) text += Cat('\n', name, ':', value);
  return text;
}

// A name that XML cannot hold comes escaped.
std::string BlobNameIn(std::string_view entry) {
  constexpr std::string_view kEscaped = R"(<Name Encoded="true">)";
  const size_t start = entry.find(kEscaped);
  if (start == entry.npos) return XmlText(entry, "Name");
  entry.remove_prefix(start + kEscaped.size());
  return arrow::util::UriUnescape(entry.substr(0, entry.find('<')));
}

class AzureService final : public EtagService {
 public:
  AzureService(CloudAccessPtr given, std::string_view location)
      : EtagService(std::move(given), "x-ms-meta-tammarwrite"),
        settings_(access().azure.For(location)),
        container_(Endpoint::Parse(settings_.endpoint, "Azure")) {
    const std::string_view authority = AuthorityOf(location);
    container_.path += '/' + EscapeKey(authority.substr(0, authority.find('@')));
    const arrow::Result<std::string> key = arrow::util::base64_decode(settings_.account_key);
    if (!key.ok()) Fail(Fault::kQuery, "Azure's account key must be in base 64");
    key_ = *key;
  }

  std::optional<ListedPage> List(const ObjectName& folder, const ListQuery& query) override {
    CloudRequest request{.method = "GET",
                         .verb = "list",
                         .object = folder,
                         .query = {{"restype", "container"},
                                   {"comp", "list"},
                                   {"include", "metadata"},
                                   {"maxresults", Cat(query.most)}},
                         .expected = {404},
                         .may_be_first = true};
    if (!query.prefix.empty()) request.query["prefix"] = query.prefix;
    if (!query.recursive) request.query["delimiter"] = "/";
    if (!query.token.empty()) request.query["marker"] = query.token;
    const HttpResponse response = Send(request);
    if (!response.is_success()) return std::nullopt;
    const std::string& xml = response.body;
    if (xml.find("</EnumerationResults>") == std::string::npos) FailPartialListing(folder);
    ListedPage page{.next = XmlText(xml, "NextMarker")};
    for (const std::string_view entry : XmlElements(xml, "BlobPrefix")) {
      page.prefixes.push_back(BlobNameIn(entry));
    }
    for (const std::string_view entry : XmlElements(xml, "Blob")) {
      const int64_t size = ParseSize(XmlText(entry, "Content-Length"));
      page.objects.push_back({.key = BlobNameIn(entry),
                              .size = size,
                              .modified = ParseHeaderTime(XmlText(entry, "Last-Modified")),
                              .version = PlainEtag(XmlText(entry, "Etag")),
                              .is_folder = size <= 0 && XmlText(entry, "hdi_isfolder") == "true"});
    }
    return page;
  }

  WriteResult Put(PendingWrite& write, std::string_view bytes) override {
    CloudRequest request = Describing("PUT", write);
    request.headers["x-ms-blob-type"] = "BlockBlob";
    request.body = bytes;
    return Commit(std::move(request), write);
  }

  WriteResult Copy(PendingWrite& write, const DataFile& from) override {
    CloudRequest request = Describing("PUT", write);
    request.headers["x-ms-copy-source"] =
        Cat(container_.origin.has_tls ? "https://" : "http://", container_.origin.Authority(),
            container_.path, '/', EscapeKey(KeyOf(from.path)), uses_sas() ? "?" : "",
            uses_sas() ? settings_.sas_token : "");
    request.is_slow = true;
    const WriteResult begun = Commit(std::move(request), write);
    return begun.version ? AwaitCopy(write) : begun;
  }

  // Azure drops by itself the blocks that no blob has taken after a week.
  void SendPart(PendingWrite& write, std::string_view bytes) override {
    // The ids of all blocks of one name must be equally long, whoever sends them.
    std::string id =
        arrow::util::base64_encode(Sha256Digest(Cat(write.nonce, '/', write.parts.size())));
    CloudRequest request = RequestFor("PUT", "write", write.object);
    request.query = {{"comp", "block"}, {"blockid", id}};
    request.body = bytes;
    Send(request);
    write.parts.push_back(std::move(id));
  }

  WriteResult JoinParts(PendingWrite& write, std::string_view last) override {
    SendPart(write, last);
    std::string blocks = R"(<?xml version="1.0" encoding="utf-8"?><BlockList>)";
    for (const std::string& id : write.parts) blocks += Cat("<Latest>", id, "</Latest>");
    blocks += "</BlockList>";
    CloudRequest request = Describing("PUT", write);
    request.headers["content-type"] = "application/xml";
    request.query["comp"] = "blocklist";
    request.body = blocks;
    request.is_slow = true;
    return Commit(std::move(request), write);
  }

  // A folder that cannot be deleted stays, and holds no rows.
  void DeleteEmptyFolder(const ObjectName& folder) override {
    CloudRequest request = RequestFor("DELETE", "delete", folder);
    request.query["recursive"] = "false";
    request.expected = {400, 403, 404, 409};
    Send(request);
  }

 private:
  bool uses_sas() const { return key_.empty() && !settings_.sas_token.empty(); }

  // Within one account a copy has usually finished when the request is answered, but it need not
  // have.
  WriteResult AwaitCopy(const PendingWrite& write) {
    constexpr std::chrono::milliseconds kPollInterval{200};
    while (true) {
      const HttpResponse response = Send(RequestFor("HEAD", "write", write.object));
      const std::string status = response.header("x-ms-copy-status");
      if (status.empty() || status == "success") return {EtagOfWrite(response)};
      if (status != "pending") {
        Fail(Fault::kIo, "cannot write '", write.object.location, "': its copy's status is ",
             status);
      }
      SleepInterruptibly(kPollInterval);
    }
  }

  Outcome Try(const CloudRequest& request, HttpOrigin& origin) override {
    origin = container_.origin;
    // Only Data Lake Storage's own host deletes folders.
    const size_t blob = origin.host.find(".blob.");
    if (request.query.contains("recursive") && blob != std::string::npos) {
      origin.host.replace(blob, std::string_view(".blob.").size(), ".dfs.");
    }
    HttpRequest sent = Addressed(
        request, origin, Cat(container_.path, request.path.empty() ? "" : "/", request.path));
    sent.headers["x-ms-version"] = "2021-08-06";
    sent.headers["x-ms-date"] = HeaderTimeText(std::time(nullptr));
    if (!request.body.empty()) {
      sent.headers["content-md5"] = arrow::util::base64_encode(Md5Digest(request.body));
    }
    if (!key_.empty()) {
      const std::string signature = HmacSha256(key_, TextToSign(request, sent, settings_.account));
      sent.headers["authorization"] =
          Cat("SharedKey ", settings_.account, ':', arrow::util::base64_encode(signature));
    } else if (uses_sas()) {
      sent.target += Cat(request.query.empty() ? '?' : '&', settings_.sas_token);
    }
    const bool needs_token = key_.empty() && !uses_sas() && !settings_.anonymous;
    return WithToken(needs_token ? &TokenSource::Of(Cloud::kAzure) : nullptr, sent,
                     [&] { return OutcomeByCode(request, SendHttpRequest(origin, sent)); });
  }

  static Outcome OutcomeByCode(const CloudRequest& request, HttpResponse response) {
    if (response.is_success()) return {std::move(response)};
    const std::string code = response.header("x-ms-error-code");
    const std::string message = XmlText(response.body, "Message");
    // The callers expect the statuses that S3 has for these cases.
    if (code == "BlobAlreadyExists" || code == "PathAlreadyExists") response.status = 412;
    if (code == "InvalidBlockList") response.status = 404;
    // The further lines are the request's id and its time.
    Outcome outcome =
        OutcomeOf(request, std::move(response), {code, message.substr(0, message.find('\n'))});
    if (code == "PendingCopyOperation") outcome.retry = Outcome::Retry::kUntilDeadline;
    return outcome;
  }

  const AzureSettings settings_;
  Endpoint container_;
  // The account key, decoded from base 64.
  std::string key_;
};

}  // namespace

std::shared_ptr<CloudService> MakeAzureService(CloudAccessPtr access, std::string_view location) {
  return std::make_shared<AzureService>(std::move(access), location);
}

}  // namespace tammar::internal
