// Local copies of the files that a web server gives only whole, and not in ranges.
#pragma once

#include <arrow/util/io_util.h>

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace tammar::internal {

/// One such copy, in a temporary file without a name.
class Download {
 public:
  Download();

  int descriptor() const { return file_.fd(); }
  /// Call this once the bytes have been written to the descriptor. It computes the size and the
  /// version.
  void Finish();
  int64_t size() const { return size_; }
  /// A digest of those bytes, for which IsDownloadVersion holds.
  const std::string& version() const { return version_; }
  /// Thread-safe.
  void Read(int64_t offset, std::span<char> out) const;

 private:
  arrow::internal::FileDescriptor file_;
  int64_t size_ = 0;
  std::string version_;
};

using DownloadPtr = std::shared_ptr<const Download>;

bool IsDownloadVersion(std::string_view version);

/// Returns the download of this version from the process's cache of the last few. If it is not
/// there, `fetch` is called, by one thread at a time. Returns null if that brings another version,
/// or nothing.
DownloadPtr FindOrFetch(const std::string& version, const std::function<DownloadPtr()>& fetch);

}  // namespace tammar::internal
