// The operations on one bucket of S3 or of Google Cloud Storage, one container of Azure, or one web
// server. service.h has what differs between them.
//
// Tammar speaks to the clouds itself, because Arrow's file systems can send no condition with a
// request, and report no object's version. Without a condition on reads, a scan can read half of
// each of two versions. Without one on writes, no writer can know that it was the first. Arrow's
// library does not export the vendors' libraries that it contains, and Python's would put the GIL
// before each read. Finding credentials is still left to the vendors: see s3_signing.h and
// tokens.h.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "io/files.h"

namespace tammar::internal {

class CloudService;
struct ListedPage;
struct ObjectInfo;
struct ObjectName;

struct BucketListing {
  std::vector<DataFile> files;
  /// The paths have no final slash. An object and a folder may have the same name.
  std::vector<std::string> folders;
  /// Whether there is more than was asked for.
  bool is_truncated = false;
};

/// What must be at a location for a write to happen. The server checks it and writes in one step.
struct WriteCondition {
  /// No object may be there.
  static WriteCondition Absent() { return {.must_be_absent = true}; }
  /// The object must be there, in this version.
  static WriteCondition Version(std::string etag) { return {.etag = std::move(etag)}; }

  bool is_empty() const { return !must_be_absent && etag.empty(); }

  bool must_be_absent = false;
  std::string etag;
};

struct WholeObject {
  DataFile file;
  std::string bytes;
};

/// The methods take and return whole locations, such as s3://BUCKET/KEY. Requests are retried as
/// CloudService::Send describes, and what still fails is an I/O error that names the location. A
/// Bucket is cheap to make and to copy, and thread-safe.
///
/// A write returns the version of the object that it made, or nothing if its condition did not
/// hold. It stores a random nonce with the object. So when a response is lost, and the retry finds
/// its own object in the way, the write still counts as done. Only if another writer has replaced
/// that object in the meantime does it count as refused.
class Bucket {
 public:
  /// Refers to the bucket that `location` is in.
  Bucket(CloudAccessPtr access, std::string_view location);

  /// Returns a copy for cleaning up after a failure or an interrupt. It waits and retries only for
  /// seconds, and no interrupt ends its requests.
  Bucket BestEffort() const;

  /// Returns the object of exactly this name, if there is one.
  std::optional<DataFile> Inspect(const std::string& location) const;
  /// Returns the object of this name. If there is none, or it is empty, and there are objects below
  /// the name, the result has that as a folder.
  BucketListing Find(const std::string& location) const;
  /// The result is empty if there is no such folder. A key that ends in a slash is a folder, never
  /// a file. The listing stops after `most` entries, and takes a request for each thousand.
  BucketListing List(const std::string& folder, bool recursive, size_t most = SIZE_MAX) const;

  /// Reads a small object, whole and of one version. Returns nothing if there is none.
  std::optional<WholeObject> Read(const std::string& location) const;
  /// Fills `out` from `offset` on. Throws as FailChanged does unless the object still has the size
  /// of `file`, and its version if `file` has one.
  void ReadRange(const DataFile& file, int64_t offset, std::span<char> out) const;

  /// Writes up to 5 GB in one request. See upload.h for a stream.
  std::optional<std::string> Put(const std::string& location, std::string_view bytes,
                                 const WriteCondition& condition = {}) const;
  /// Copies an object of any size within the bucket. `from` needs its path and size, and should not
  /// change meanwhile: the copy is of one version, but that need not be the one that `from` names.
  std::optional<std::string> Copy(const DataFile& from, const std::string& to,
                                  const WriteCondition& condition = {}) const;

  /// It is no error if the object is gone. With an `etag`, another version is kept and the result
  /// is false. That holds only on servers that know this condition; others delete any version.
  bool Delete(const std::string& location, const std::string& etag = {}) const;
  /// Deletes all objects below `folder`, and aborts the unfinished uploads there.
  void DeleteFolder(const std::string& folder) const;

 private:
  friend class Upload;

  ObjectName NameOf(std::string location) const;
  DataFile FileOf(std::string location, const ObjectInfo& info) const;
  /// Passes each page of a listing to `take`, until `most` keys and prefixes have come. Returns
  /// true if there are more.
  bool ListPages(const std::string& folder, bool recursive, size_t most,
                 const std::function<void(const ListedPage&)>& take) const;

  CloudAccessPtr access_;
  /// SCHEME://BUCKET/, as the user spelled it.
  std::string root_;
  std::shared_ptr<CloudService> service_;
  bool is_best_effort_ = false;
};

}  // namespace tammar::internal
