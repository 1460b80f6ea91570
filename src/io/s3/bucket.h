#pragma once

#include <arrow/result.h>

#include <functional>

#include "io/files.h"

namespace arrow {
namespace fs {
class FileInfo;
class FileSystem;
}  // namespace fs
namespace internal {
class Executor;
}
namespace io {
class OutputStream;
}
}  // namespace arrow

namespace tammar::internal {

struct S3Listing {
  std::vector<DataFile> files;
  std::vector<std::string> folders;
};

/// One bucket, through Arrow's file system. Its methods take and give whole locations,
/// s3://BUCKET/KEY. Requests are retried; what still fails is an I/O error that names the location.
/// Cheap to make and to copy, and thread-safe.
class Bucket {
 public:
  /// The bucket that `location` is in.
  Bucket(S3AccessPtr access, std::string_view location);

  /// The object of this name, or else an entry in `folders` if there are objects below it.
  S3Listing Find(const std::string& location) const;
  /// Empty if there is no such folder.
  S3Listing List(const std::string& folder, bool recursive) const;
  /// Sends no request; each read sends one.
  std::shared_ptr<arrow::io::RandomAccessFile> Open(const DataFile& file) const;
  /// The object appears when the stream is closed or destroyed, unless it was aborted.
  std::shared_ptr<arrow::io::OutputStream> Create(const std::string& location) const;
  /// For objects of up to 5 GB.
  void Copy(const std::string& from, const std::string& to) const;
  void Delete(const std::string& location) const;
  void DeleteFolder(const std::string& folder) const;

  /// For the answers of this bucket's streams. `verb` is "read" or the like.
  void Check(const arrow::Status& status, std::string_view verb, std::string_view location) const;
  template <class T>
  T Get(arrow::Result<T> result, std::string_view verb, std::string_view location) const {
    Check(result.status(), verb, location);
    return std::move(result).ValueUnsafe();
  }

 private:
  void Add(const arrow::fs::FileInfo& info, S3Listing& listing) const;

  S3AccessPtr access_;
  std::string scheme_;
  std::shared_ptr<arrow::fs::FileSystem> system_;
};

/// Waits for the requests under way, and fails all later ones. It runs at exit, if not before.
void FinishS3();

/// The threads that wait for S3.
arrow::internal::Executor& S3Threads();

/// Calls `request` with each number below `count`, many at once. After one throws, no more begin,
/// and the exception comes out.
void InParallelRequests(size_t count, const std::function<void(size_t)>& request);

}  // namespace tammar::internal
