// What differs between the clouds: how each operation on a bucket is spelled, signed and answered.
// Bucket and Upload are built on it, and nothing else uses it.
#pragma once

#include <ctime>

#include "io/cloud/bucket.h"
#include "io/http/http.h"

namespace tammar::internal {

class TokenSource;

/// The object or folder that a request is about. Errors name its location.
struct ObjectName {
  std::string location;
  /// See Bucket::BestEffort.
  bool is_best_effort = false;

  std::string_view key() const { return KeyOf(location); }
};

struct ObjectInfo {
  /// Set only in a listing.
  std::string key;
  /// It is -1 if the server gave none.
  int64_t size = -1;
  std::time_t modified = 0;
  /// See DataFile::etag.
  std::string version;
  /// The nonce of the write that made the object. A listing does not have it.
  std::string nonce;
  /// Whether the object only represents a folder.
  bool is_folder = false;
};

struct ListQuery {
  std::string prefix;
  bool recursive = false;
  size_t most = 0;
  /// The `next` of the previous page.
  std::string token;
};

struct ListedPage {
  std::vector<ObjectInfo> objects;
  /// Each ends in a slash.
  std::vector<std::string> prefixes;
  /// Empty on the last page.
  std::string next;
};

/// S3 takes no more parts than this for one object.
inline constexpr int64_t kMaxUploadParts = 10'000;

/// The state of a write that has not finished.
struct PendingWrite {
  ObjectName object;
  WriteCondition condition;
  /// A random text that is stored with the object, and tells this write from any other.
  std::string nonce;
  /// The id of the multipart upload. It is empty unless the server holds unfinished parts.
  std::string id;
  /// What the service must remember of each part that it has sent.
  std::vector<std::string> parts;
  int64_t bytes_sent = 0;
};

struct WriteResult {
  /// Unset if the server refused the write.
  std::optional<std::string> version;
  /// Whether it did so because it no longer has the parts.
  bool has_lost_parts = false;
};

struct CloudRequest {
  std::string_view method;
  /// What errors say could not be done, such as "read".
  std::string_view verb;
  ObjectName object;
  /// The escaped path, relative to what the service puts before it.
  std::string path;
  std::map<std::string, std::string> query;
  HttpHeaders headers;
  std::string_view body;
  /// See HttpRequest for these two.
  std::span<char> sink;
  int spool = -1;
  /// The statuses other than success that the caller deals with.
  std::vector<int> expected;
  /// Whether it may be the first request that a user's location leads to.
  bool may_be_first = false;
  /// Whether the server moves a whole object's bytes before it answers.
  bool is_slow = false;
};

/// One bucket, container or web server. Thread-safe. Whatever fails is an I/O error.
class CloudService {
 public:
  /// There is one for each access and bucket, since it may keep keys and the bucket's region.
  static std::shared_ptr<CloudService> For(const CloudAccessPtr& access, std::string_view location);

  explicit CloudService(CloudAccessPtr access) : access_(std::move(access)) {}
  virtual ~CloudService() = default;

  // These two return nothing if there is no such object.
  virtual std::optional<ObjectInfo> Inspect(const ObjectName& object) = 0;
  /// By default it inspects the object, and reads that version as one range.
  virtual std::optional<ObjectInfo> Read(const ObjectName& object, std::string& bytes);
  /// Returns false unless the object still has the size of `known`, and its version if that is not
  /// empty.
  virtual bool ReadRange(const ObjectName& object, const ObjectInfo& known, int64_t offset,
                         std::span<char> out) = 0;
  /// Returns nothing if there is no such bucket.
  virtual std::optional<ListedPage> List(const ObjectName& folder, const ListQuery& query) = 0;

  virtual WriteResult Put(PendingWrite& write, std::string_view bytes) = 0;
  virtual WriteResult Copy(PendingWrite& write, const DataFile& from) = 0;
  /// Adds to `write.parts`. The size of `bytes` is a multiple of 1 MiB.
  virtual void SendPart(PendingWrite& write, std::string_view bytes) = 0;
  /// Makes the object of the parts that were sent, and of `last`, which is not empty.
  virtual WriteResult JoinParts(PendingWrite& write, std::string_view last) = 0;
  /// Drops the parts of `write`, or those of all writes below `prefix`, where the cloud would not.
  virtual void AbortWrite(const PendingWrite& /*write*/) {}
  virtual void AbortWrites(const ObjectName& /*folder*/, const std::string& /*prefix*/) {}

  /// Returns false if the server says that the object does not have `version`. An empty one matches
  /// any.
  virtual bool Delete(const ObjectName& object, const std::string& version) = 0;
  /// Deletes an object that `is_folder`, and has nothing below it.
  virtual void DeleteEmptyFolder(const ObjectName& folder) { Delete(folder, ""); }

 protected:
  /// The result of one attempt: a response for the caller, or else a problem.
  struct Outcome {
    /// For how long the problem is worth retrying.
    enum class Retry : uint8_t { kNever, kBriefly, kUntilDeadline };

    std::optional<HttpResponse> response;
    std::string problem;
    Retry retry = Retry::kNever;
    /// The HTTP status, if the problem is a refusal.
    int status = 0;
  };

  const CloudAccess& access() const { return *access_; }

  /// Returns a response that is a success, or has an expected status. After a transient failure,
  /// such as status 503 or a broken connection, the request is retried for the access's
  /// `retry_seconds`, with exponential backoff and jitter. Any other failure is an I/O error at
  /// once, without the endpoint or the keys in it. For the statuses 401 and 403 it is an
  /// AccessDenied, whose message says ACCESS_DENIED. InterruptScope ends any wait.
  ///
  /// If a request `may_be_first`, and this process has never reached the server, a failure to
  /// connect is taken for a wrong endpoint after a second.
  HttpResponse Send(const CloudRequest& request);

  /// Addresses and signs the request, and sends it once. It sets `origin` before it connects, and
  /// may throw a NetworkError.
  virtual Outcome Try(const CloudRequest& request, HttpOrigin& origin) = 0;

  /// `path` is the whole of the target's path.
  static HttpRequest Addressed(const CloudRequest& request, const HttpOrigin& origin,
                               const std::string& path);
  /// Turns a response into an outcome by its status. `said` has the server's own explanations of a
  /// refusal.
  static Outcome OutcomeOf(const CloudRequest& request, HttpResponse response,
                           const std::vector<std::string>& said);
  /// Adds a bearer token from `tokens` to `sent`, and calls `send`. If there is no token, or
  /// `tokens` is null, the request goes without one, as a public bucket allows.
  static Outcome WithToken(TokenSource* tokens, HttpRequest& sent,
                           const std::function<Outcome()>& send);
  /// Makes `request` ask for a range. A missing or changed object is then no error.
  static void AskForRange(CloudRequest& request, int64_t offset, std::span<char> out);
  /// Whether the response to such a request has brought that range, of an object of `size` bytes.
  static bool HasBroughtRange(const CloudRequest& request, const HttpResponse& response,
                              int64_t size);
  [[noreturn]] static void FailPartialListing(const ObjectName& folder);

 private:
  Outcome TryToReach(const CloudRequest& request);

  const CloudAccessPtr access_;
};

std::shared_ptr<CloudService> MakeS3Service(CloudAccessPtr access, std::string_view location);
std::shared_ptr<CloudService> MakeGcsService(CloudAccessPtr access, std::string_view location);
std::shared_ptr<CloudService> MakeAzureService(CloudAccessPtr access, std::string_view location);
std::shared_ptr<CloudService> MakeWebService(CloudAccessPtr access);

struct Endpoint {
  HttpOrigin origin;
  /// The escaped path, without a final slash.
  std::string path;

  /// Throws a query error, which names `cloud` and does not quote `url`.
  static Endpoint Parse(const std::string& url, std::string_view cloud);
};

/// Escapes all but the slashes.
std::string EscapeKey(std::string_view key);

}  // namespace tammar::internal
