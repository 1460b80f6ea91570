#include "io/cloud/bucket.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "expr/calendar.h"
#include "io/cloud/upload.h"
#include "io/parallel.h"

namespace tammar::internal {
namespace {

std::string WithoutFinalSlashes(std::string location) {
  while (location.ends_with('/')) location.pop_back();
  return location;
}

// Returns the prefix of the keys below `folder`.
std::string PrefixOf(const std::string& folder) {
  const std::string key = WithoutFinalSlashes(std::string(KeyOf(folder)));
  return key.empty() ? key : key + '/';
}

}  // namespace

Bucket::Bucket(CloudAccessPtr access, std::string_view location)
    : access_(std::move(access)),
      root_(Cat(location.substr(0, location.find("://") + 3), AuthorityOf(location), '/')),
      service_(CloudService::For(access_, location)) {}

Bucket Bucket::BestEffort() const {
  Bucket best_effort = *this;
  best_effort.is_best_effort_ = true;
  return best_effort;
}

ObjectName Bucket::NameOf(std::string location) const {
  return {std::move(location), is_best_effort_};
}

DataFile Bucket::FileOf(std::string location, const ObjectInfo& info) const {
  if (info.size < 0) Fail(Fault::kIo, "cannot read '", location, "': the server gave no size");
  return {std::move(location), info.size, info.modified * kNanosPerSecond, access_, info.version};
}

std::optional<DataFile> Bucket::Inspect(const std::string& location) const {
  const bool names_folder = KeyOf(location).empty() || location.ends_with('/');
  if (names_folder && CloudOf(location) != Cloud::kWeb) return std::nullopt;
  const std::optional<ObjectInfo> info = service_->Inspect(NameOf(location));
  if (!info || info->is_folder) return std::nullopt;
  return FileOf(location, *info);
}

BucketListing Bucket::Find(const std::string& location) const {
  const std::string name = WithoutFinalSlashes(location);
  BucketListing found;
  const std::optional<DataFile> file = Inspect(name);
  if (file) found.files.push_back(*file);
  if (file && file->size > 0) return found;
  bool is_folder = false;
  ListPages(name, /*recursive=*/false, 1, [&](const ListedPage& page) {
    is_folder = KeyOf(name).empty() || !page.objects.empty() || !page.prefixes.empty();
  });
  if (is_folder) found.folders.push_back(name);
  return found;
}

bool Bucket::ListPages(const std::string& folder, bool recursive, size_t most,
                       const std::function<void(const ListedPage&)>& take) const {
  constexpr size_t kLongestPage = 1000;
  ListQuery query{PrefixOf(folder), recursive};
  for (size_t count = 0; count < most;) {
    query.most = std::min(kLongestPage, most - count);
    const std::optional<ListedPage> page = service_->List(NameOf(folder), query);
    if (!page && query.token.empty()) return false;
    if (!page) Fail(Fault::kIo, "cannot list '", folder, "': its bucket has gone meanwhile");
    take(*page);
    if (page->next.empty()) return false;
    query.token = page->next;
    count += page->objects.size() + page->prefixes.size();
  }
  return true;
}

BucketListing Bucket::List(const std::string& folder, bool recursive, size_t most) const {
  const size_t prefix_size = PrefixOf(folder).size();
  BucketListing found;
  std::set<std::string> folders;
  const auto add_folders_above = [&](const std::string& key) {
    for (size_t end = key.find('/', prefix_size); end != key.npos; end = key.find('/', end + 1)) {
      if (end > 0 && key[end - 1] != '/') folders.insert(root_ + key.substr(0, end));
    }
  };
  found.is_truncated = ListPages(folder, recursive, most, [&](const ListedPage& page) {
    std::ranges::for_each(page.prefixes, add_folders_above);
    for (const ObjectInfo& object : page.objects) {
      add_folders_above(object.is_folder ? object.key + '/' : object.key);
      if (object.is_folder || object.key.ends_with('/')) continue;
      found.files.push_back(FileOf(root_ + object.key, object));
    }
  });
  found.folders.assign(folders.begin(), folders.end());
  return found;
}

std::optional<WholeObject> Bucket::Read(const std::string& location) const {
  std::string bytes;
  std::optional<ObjectInfo> info = service_->Read(NameOf(location), bytes);
  if (!info) return std::nullopt;
  info->size = std::ssize(bytes);
  return WholeObject{FileOf(location, *info), std::move(bytes)};
}

void Bucket::ReadRange(const DataFile& file, int64_t offset, std::span<char> out) const {
  if (out.empty()) return;
  const ObjectInfo known{.size = file.size, .version = file.etag};
  const bool is_unchanged = service_->ReadRange(NameOf(file.path), known, offset, out);
  if (!is_unchanged) FailChanged(file);
}

std::optional<std::string> Bucket::Put(const std::string& location, std::string_view bytes,
                                       const WriteCondition& condition) const {
  return Upload(*this, location, condition).PutWhole(bytes);
}

std::optional<std::string> Bucket::Copy(const DataFile& from, const std::string& to,
                                        const WriteCondition& condition) const {
  return Upload(*this, to, condition).CopyWhole(from);
}

bool Bucket::Delete(const std::string& location, const std::string& etag) const {
  // Without a key, the request would be for the bucket.
  TAMMAR_CHECK(!KeyOf(location).empty());
  const bool is_deleted = service_->Delete(NameOf(location), etag);
  // Some servers refuse the request for an object that is gone, as it is after a retry.
  return is_deleted || !Inspect(location);
}

void Bucket::DeleteFolder(const std::string& folder) const {
  TAMMAR_CHECK(!PrefixOf(folder).empty());
  service_->AbortWrites(NameOf(folder), PrefixOf(folder));
  std::vector<std::string> files;
  std::set<std::string, std::greater<>> folders;  // The inner ones come first.
  ListPages(folder, /*recursive=*/true, SIZE_MAX, [&](const ListedPage& page) {
    for (const ObjectInfo& object : page.objects) {
      if (object.is_folder) {
        folders.insert(root_ + object.key);
      } else {
        files.push_back(root_ + object.key);
      }
    }
  });
  ForEachRequest(files.size(), /*is_remote=*/true, [&](size_t i) { Delete(files[i]); });
  // On Azure the folder itself may be an object.
  if (CloudOf(folder) == Cloud::kAzure) {
    const std::optional<ObjectInfo> own = service_->Inspect(NameOf(WithoutFinalSlashes(folder)));
    if (own && own->is_folder) folders.insert(WithoutFinalSlashes(folder));
  }
  for (const std::string& location : folders) service_->DeleteEmptyFolder(NameOf(location));
}

}  // namespace tammar::internal
