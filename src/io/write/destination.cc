#include "io/write/destination.h"

#include <arrow/io/file.h>
#include <arrow/util/io_util.h>
#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <tuple>

#include "core/error.h"
#include "io/folder/sink_log.h"
#include "io/folder/walk.h"
#include "io/lake/table_folders.h"
#include "io/parallel.h"

namespace tammar::internal {
namespace {

// These are links to whatever the shell has opened, and must not be replaced.
bool IsStandardStream(std::string_view path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/");
}

void RefuseLake(const Destination& place, const std::optional<LakeFolder>& table) {
  if (!table) return;
  Fail(Fault::kIo, "cannot write '", place.path, "': it overlaps ", table->Describe(),
       ", which Tammar only reads");
}

[[noreturn]] void RefuseSink(const Destination& place, std::string_view sink) {
  Fail(Fault::kIo, "cannot write '", place.path, "': it overlaps '", sink,
       "', where readers take only the files that Spark's ", kSinkLogName, " names");
}

}  // namespace

Destination Destination::Of(const std::string& given) {
  const std::string location = ResolveLocation(given);
  if (CloudOf(location) == Cloud::kWeb) {
    Fail(Fault::kQuery, "cannot write '", WithoutSecrets(location), "': a web server is only read");
  }
  Destination place{location, IsRemote(location) ? CloudScope::Current() : nullptr};
  if (!place.cloud && !IsStandardStream(location)) {
    std::error_code code;
    place.path = std::filesystem::weakly_canonical(std::filesystem::absolute(location), code);
    if (code) FailOnPath("write", location, code);
  }
  while (place.path.size() > 1 && place.path.ends_with('/')) place.path.pop_back();
  return place;
}

Destination Destination::operator/(std::string_view name) const {
  return {Cat(path, '/', name), cloud};
}

Destination::Kind Destination::kind() const {
  if (cloud) {
    const BucketListing found = bucket().Find(path);
    if (!found.folders.empty()) return Kind::kFolder;
    return found.files.empty() ? Kind::kNothing : Kind::kFile;
  }
  if (IsStandardStream(path)) return Kind::kDevice;
  std::error_code code;
  const std::filesystem::file_status status = std::filesystem::status(path, code);
  if (code == std::errc::no_such_file_or_directory) return Kind::kNothing;
  if (code) FailOnPath("write", path, code);
  if (is_directory(status)) return Kind::kFolder;
  return is_regular_file(status) ? Kind::kFile : Kind::kDevice;
}

void FailOnPath(std::string_view verb, std::string_view path, std::error_code code) {
  const bool is_full = code.value() == ENOSPC || code.value() == EDQUOT;
  Fail(is_full ? Fault::kResources : Fault::kIo, "cannot ", verb, " '", path,
       "': ", code.message());
}

void CheckOutsideLogs(const Destination& place) {
  const std::vector<std::string> paths{place.path + '/'};
  RefuseLake(place, FindLakeAbove(paths, place.cloud));
  const std::set<std::string> above = FoldersAbove(paths, place.cloud);
  const std::vector<std::string> folders(above.begin(), above.end());
  ForEachRequest(folders.size(), place.cloud != nullptr, [&](size_t i) {
    if (HasSinkLog(folders[i], place.cloud)) RefuseSink(place, folders[i]);
  });
}

void CheckHoldsNoLog(const Destination& place, const Listing& listing) {
  RefuseLake(place, FindLakeIn(listing));
  // A link may lead into the middle of a table.
  if (!place.cloud) RefuseLake(place, FindLakeAbove(OneFileOfEachFolder(listing.files), nullptr));
  for (const std::string& path : listing.hidden) {
    if (NameIn(path) == kSinkLogName) RefuseSink(place, FolderOf(path));
  }
}

void SyncFile(const std::string& path) {
  const arrow::internal::FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.closed()) FailOnPath("write", path, {errno, std::generic_category()});
  if (fsync(file.fd()) != 0) FailOnPath("write", path, {errno, std::generic_category()});
}

OutputFile::OutputFile(const Destination& place, std::string shown, WriteCondition condition)
    : shown_(std::move(shown)) {
  if (place.cloud) {
    upload_.emplace(place.bucket(), place.path, std::move(condition));
    return;
  }
  const auto opened = arrow::io::FileOutputStream::Open(place.path, IsStandardStream(place.path));
  Check(opened.status());
  stream_ = *opened;
}

OutputFile::~OutputFile() {
  if (stream_) std::ignore = stream_->Abort();
}

void OutputFile::Write(std::string_view bytes) {
  if (upload_) {
    upload_->Write(bytes);
  } else {
    Check(stream_->Write(bytes));
  }
  size_ += std::ssize(bytes);
}

void OutputFile::Close() {
  const bool is_closed = TryClose();
  TAMMAR_CHECK(is_closed);
}

bool OutputFile::TryClose() {
  if (upload_) return upload_->Finish().has_value();
  Check(stream_->Close());
  return true;
}

void OutputFile::Check(const arrow::Status& status) const {
  if (status.ok()) return;
  FailOnPath("write", shown_, {arrow::internal::ErrnoFromStatus(status), std::generic_category()});
}

}  // namespace tammar::internal
