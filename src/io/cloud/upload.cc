#include "io/cloud/upload.h"

#include <random>

#include "core/error.h"

namespace tammar::internal {
namespace {

// Parts grow with the object, so that a small one takes little memory and a huge one still fits.
constexpr size_t PartBytes(size_t part) { return size_t{10} << 20 << part / 1000; }

constexpr size_t MaxObjectBytes() {
  size_t bytes = 0;
  for (size_t part = 0; part < kMaxUploadParts; ++part) bytes += PartBytes(part);
  return bytes;
}

static_assert(PartBytes(kMaxUploadParts - 1) <= size_t{5} << 30, "S3 takes no larger part");
static_assert(MaxObjectBytes() >= 10'000'000'000'000, "the manual promises 10 TB");

// This cannot use NextRandom, whose numbers a replay repeats.
std::string NewNonce() {
  std::random_device source;
  return Cat(source(), '-', source(), '-', source());
}

}  // namespace

Upload::Upload(const Bucket& bucket, std::string location, WriteCondition condition)
    : service_(bucket.service_),
      write_{bucket.NameOf(std::move(location)), std::move(condition), NewNonce()} {}

Upload::~Upload() {
  if (write_.id.empty()) return;
  write_.object.is_best_effort = true;
  try {
    service_->AbortWrite(write_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Parts that stay behind are in no listing, and must not mask why the write ended.
  }
}

void Upload::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    if (unsent_.size() == PartBytes(write_.parts.size())) {
      if (write_.parts.size() + 1 == kMaxUploadParts) {
        Fail(Fault::kIo, "cannot write '", write_.object.location,
             "': an object holds at most 10 TB");
      }
      service_->SendPart(write_, unsent_);
      unsent_.clear();
    }
    const std::string_view taken = bytes.substr(0, PartBytes(write_.parts.size()) - unsent_.size());
    unsent_ += taken;
    bytes.remove_prefix(taken.size());
  }
}

std::optional<std::string> Upload::Finish() {
  if (write_.parts.empty()) return PutWhole(unsent_);
  return VersionAfter(service_->JoinParts(write_, unsent_));
}

std::optional<std::string> Upload::PutWhole(std::string_view bytes) {
  return VersionAfter(service_->Put(write_, bytes));
}

std::optional<std::string> Upload::CopyWhole(const DataFile& from) {
  return VersionAfter(service_->Copy(write_, from));
}

std::optional<std::string> Upload::VersionAfter(WriteResult result) {
  if (!result.version) {
    const std::optional<ObjectInfo> found = service_->Inspect(write_.object);
    const WriteCondition& condition = write_.condition;
    const bool is_in_the_way =
        condition.must_be_absent
            ? found.has_value()
            : !condition.is_empty() && (!found || found->version != condition.etag);
    if (found && found->nonce == write_.nonce) {
      result.version = found->version;
    } else if (condition.is_empty() || (result.has_lost_parts && !is_in_the_way)) {
      Fail(Fault::kIo, "cannot write '", write_.object.location, "': its upload has been aborted");
    }
  }
  if (result.version) write_.id.clear();
  return result.version;
}

}  // namespace tammar::internal
