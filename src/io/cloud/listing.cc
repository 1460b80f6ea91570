#include "io/cloud/listing.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include "io/parallel.h"

namespace tammar::internal {
namespace {

// Returns `location` up to the end of its first hidden name below `folder`, or an empty string if
// it has none.
std::string HiddenStart(const std::string& location, const std::string& folder) {
  for (size_t slash = folder.size(); slash != std::string::npos;) {
    const size_t begin = slash + 1;
    slash = location.find('/', begin);
    const std::string_view name = std::string_view(location).substr(begin, slash - begin);
    if (IsHiddenName(name)) return location.substr(0, slash);
  }
  return "";
}

// Returns the entries of `listed` whose names match. Only a pattern without wildcards matches a
// hidden name.
Listing MatchesIn(BucketListing listed, const std::string& folder, const std::string& pattern) {
  const bool is_literal = !HasWildcard(pattern);
  Listing found{.is_truncated = listed.is_truncated};
  const auto admit = [&](const std::string& location) {
    const std::string hidden = HiddenStart(location, folder);
    if (!hidden.empty()) found.hidden.insert(hidden);
    const char* name = &location[location.rfind('/') + 1];
    return is_literal ? name == pattern : hidden.empty() && fnmatch(pattern.c_str(), name, 0) == 0;
  };
  for (DataFile& file : listed.files) {
    if (admit(file.path)) found.files.push_back(std::move(file));
  }
  std::ranges::copy_if(listed.folders, std::back_inserter(found.folders), admit);
  return found;
}

// Replaces the folders of `found` by what matches in them.
void Descend(const Bucket& bucket, Listing& found, const std::string& pattern, bool recursive) {
  const std::vector<std::string> folders = std::exchange(found.folders, {});
  std::vector<Listing> listings(folders.size());
  ForEachRequest(folders.size(), /*is_remote=*/true, [&](size_t i) {
    listings[i] = MatchesIn(bucket.List(folders[i], recursive), folders[i], pattern);
  });
  for (Listing& listing : listings) found.Add(std::move(listing));
}

// The pages of one listing come one after the other, so each subfolder gets a listing of its own.
Listing WithObjectsBelow(const Bucket& bucket, Listing found) {
  for (const bool recursive : {false, true}) Descend(bucket, found, "*", recursive);
  found.folders.clear();
  return found;
}

}  // namespace

Listing ObjectsIn(const Bucket& bucket, const std::string& folder, size_t most) {
  return MatchesIn(bucket.List(folder, /*recursive=*/false, most), folder, "*");
}

Listing ObjectsBelow(const Bucket& bucket, const std::string& folder) {
  return WithObjectsBelow(bucket, {.folders = {folder}});
}

Listing GlobObjects(const Bucket& bucket, const std::string& folder, const std::string& glob) {
  Listing found{.folders = {folder}};
  for (const std::filesystem::path& name : std::filesystem::path(glob)) {
    found.files.clear();
    if (name == "**") {
      const std::vector<std::string> above = found.folders;
      Descend(bucket, found, "*", /*recursive=*/true);
      found.files.clear();
      std::ranges::copy(above, std::back_inserter(found.folders));
    } else if (!name.empty()) {
      Descend(bucket, found, name, /*recursive=*/false);
    }
  }
  return WithObjectsBelow(bucket, std::move(found));
}

}  // namespace tammar::internal
