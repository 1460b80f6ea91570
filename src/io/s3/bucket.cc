#include "io/s3/bucket.h"

#include <arrow/filesystem/s3fs.h>
#include <arrow/util/thread_pool.h>

#include <map>
#include <mutex>
#include <tuple>

#include "core/arrow_status.h"
#include "io/parallel.h"

namespace tammar::internal {
namespace {

// BUCKET/KEY, as Arrow wants it.
std::string ArrowPath(std::string_view location) {
  location.remove_prefix(location.find("://") + 3);
  while (location.ends_with('/')) location.remove_suffix(1);
  return std::string(location);
}

arrow::Result<std::shared_ptr<arrow::fs::FileSystem>> ConnectToS3(const S3Access& access,
                                                                  const std::string& bucket) {
  constexpr int kAttempts = 5;
  ARROW_RETURN_NOT_OK(arrow::fs::EnsureS3Initialized());
  using arrow::fs::S3Options;
  S3Options options =
      access.anonymous ? S3Options::Anonymous()
      : access.access_key.empty()
          ? S3Options::Defaults()
          : S3Options::FromAccessKey(access.access_key, access.secret_key, access.session_token);
  options.endpoint_override = access.endpoint;
  if (access.endpoint.starts_with("http://")) options.scheme = "http";
  options.region = access.region;
  if (options.region.empty() && !access.endpoint.empty()) options.region = "us-east-1";
  if (options.region.empty()) {
    ARROW_ASSIGN_OR_RAISE(options.region, arrow::fs::ResolveS3BucketRegion(bucket));
  }
  options.connect_timeout = 5;
  options.request_timeout = 30;
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsDefaultRetryStrategy(kAttempts);
  options.allow_delayed_open = true;
  // Parts that wait for a slow link would pile up without limit.
  options.background_writes = false;
  auto client = arrow::fs::S3FileSystem::Make(options, arrow::io::IOContext(&S3Threads()));
  // Only now, so that it runs before the destructors of the statics that a client makes.
  [[maybe_unused]] static const int kRegistered = std::atexit(FinishS3);
  return client;
}

// Clients keep their connections, so there is one for each bucket and access.
arrow::Result<std::shared_ptr<arrow::fs::FileSystem>> S3ClientFor(const S3Access& access,
                                                                  const std::string& bucket) {
  constexpr size_t kMostClients = 64;
  using Clients =
      std::map<std::pair<S3Access, std::string>, std::shared_ptr<arrow::fs::FileSystem>>;
  static std::mutex mutex;
  static auto* const kClients = new Clients;
  const std::scoped_lock lock(mutex);
  if (kClients->size() > kMostClients) kClients->clear();
  auto& client = (*kClients)[{access, bucket}];
  if (!client) {
    ARROW_ASSIGN_OR_RAISE(client, ConnectToS3(access, bucket));
  }
  return client;
}

}  // namespace

Bucket::Bucket(S3AccessPtr access, std::string_view location)
    : access_(std::move(access)), scheme_(location.substr(0, location.find("://") + 3)) {
  const std::string path = ArrowPath(location);
  system_ = Get(S3ClientFor(*access_, path.substr(0, path.find('/'))), "reach", location);
}

void Bucket::Check(const arrow::Status& status, std::string_view verb,
                   std::string_view location) const {
  if (status.ok()) return;
  Fail(Fault::kIo, "cannot ", verb, " '", location, "': ", access_->Scrub(status.message()));
}

void Bucket::Add(const arrow::fs::FileInfo& info, S3Listing& listing) const {
  std::string location = scheme_ + info.path();
  if (info.IsDirectory()) {
    listing.folders.push_back(std::move(location));
  } else if (info.IsFile()) {
    // A listing may give finer times than a request for one object.
    const auto modified = std::chrono::floor<std::chrono::seconds>(info.mtime());
    const std::chrono::nanoseconds since = modified.time_since_epoch();
    listing.files.push_back({std::move(location), info.size(), since.count(), access_});
  }
}

S3Listing Bucket::Find(const std::string& location) const {
  S3Listing found;
  Add(Get(system_->GetFileInfo(ArrowPath(location)), "read", location), found);
  return found;
}

S3Listing Bucket::List(const std::string& folder, bool recursive) const {
  arrow::fs::FileSelector selector;
  selector.base_dir = ArrowPath(folder);
  selector.allow_not_found = true;
  selector.recursive = recursive;
  S3Listing found;
  for (const auto& info : Get(system_->GetFileInfo(selector), "list", folder)) Add(info, found);
  return found;
}

std::shared_ptr<arrow::io::RandomAccessFile> Bucket::Open(const DataFile& file) const {
  arrow::fs::FileInfo info(ArrowPath(file.path), arrow::fs::FileType::File);
  info.set_size(file.size);
  return Get(system_->OpenInputFile(info), "read", file.path);
}

std::shared_ptr<arrow::io::OutputStream> Bucket::Create(const std::string& location) const {
  return Get(system_->OpenOutputStream(ArrowPath(location)), "write", location);
}

void Bucket::Copy(const std::string& from, const std::string& to) const {
  Check(system_->CopyFile(ArrowPath(from), ArrowPath(to)), "write", to);
}

void Bucket::Delete(const std::string& location) const {
  Check(system_->DeleteFile(ArrowPath(location)), "delete", location);
}

void Bucket::DeleteFolder(const std::string& folder) const {
  Check(system_->DeleteDir(ArrowPath(folder)), "delete", folder);
}

void FinishS3() {
  if (arrow::fs::IsS3Initialized()) std::ignore = arrow::fs::EnsureS3Finalized();
}

arrow::internal::Executor& S3Threads() {
  static auto* const kPool =
      new std::shared_ptr(Unwrap(arrow::internal::ThreadPool::MakeEternal(kRequestsAtOnce)));
  return **kPool;
}

void InParallelRequests(size_t count, const std::function<void(size_t)>& request) {
  // Not the S3 threads, for which a request may have to wait.
  ForEachOnThreads(count, kRequestsAtOnce, request);
}

}  // namespace tammar::internal
