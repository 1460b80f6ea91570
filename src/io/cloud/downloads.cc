#include "io/cloud/downloads.h"

#include <arrow/util/string.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "core/arrow_status.h"
#include "core/interrupt.h"
#include "io/parallel.h"
#include "io/temporary_file.h"
#include "net/openssl.h"

namespace tammar::internal {
namespace {

constexpr std::string_view kDigestLabel = "digest:";
constexpr std::string_view kUnreadable = "cannot read a download's temporary file";

struct DownloadSlot {
  std::string version;
  std::mutex mutex;
  DownloadPtr download;
};

std::shared_ptr<DownloadSlot> SlotOfVersion(const std::string& version) {
  // This must exceed the number of files that are opened at once, or those would evict each other.
  constexpr size_t kMaxKept = 2 * kRequestsAtOnce;
  static std::mutex mutex;
  static auto* const kSlots = new std::list<std::shared_ptr<DownloadSlot>>;
  const std::scoped_lock lock(mutex);
  const auto known = std::ranges::find(*kSlots, version, &DownloadSlot::version);
  if (known != kSlots->end()) {
    kSlots->splice(kSlots->begin(), *kSlots, known);
  } else {
    kSlots->push_front(std::make_shared<DownloadSlot>());
    kSlots->front()->version = version;
    if (kSlots->size() > kMaxKept) kSlots->pop_back();
  }
  return kSlots->front();
}

}  // namespace

Download::Download() : file_(MakeTemporaryFile("cannot make a temporary file")) {}

void Download::Finish() {
  constexpr int64_t kBlockBytes = int64_t{1} << 20;
  size_ = Unwrap(arrow::internal::FileGetSize(file_.fd()), Fault::kIo, kUnreadable);
  std::string digests;
  std::string block;
  for (int64_t offset = 0; offset < size_; offset += kBlockBytes) {
    InterruptScope::Check();
    block.resize(std::min(kBlockBytes, size_ - offset));
    Read(offset, block);
    digests += Sha256Digest(block);
  }
  version_ = Cat(kDigestLabel, arrow::HexEncode(Sha256Digest(digests)));
}

void Download::Read(int64_t offset, std::span<char> out) const {
  auto* bytes = reinterpret_cast<uint8_t*>(out.data());
  const int64_t read =
      Unwrap(arrow::internal::FileReadAt(file_.fd(), bytes, offset, std::ssize(out)), Fault::kIo,
             kUnreadable);
  if (read < std::ssize(out)) Fail(Fault::kIo, kUnreadable);
}

bool IsDownloadVersion(std::string_view version) { return version.starts_with(kDigestLabel); }

DownloadPtr FindOrFetch(const std::string& version, const std::function<DownloadPtr()>& fetch) {
  const std::shared_ptr<DownloadSlot> slot = SlotOfVersion(version);
  const std::scoped_lock lock(slot->mutex);
  if (slot->download) return slot->download;
  const DownloadPtr fetched = fetch();
  if (fetched && fetched->version() == version) slot->download = fetched;
  return slot->download;
}

}  // namespace tammar::internal
