#include "io/s3/listing.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

namespace tammar::internal {
namespace {

bool IsHiddenBelow(const std::string& location, const std::string& folder) {
  const std::filesystem::path rest = location.substr(folder.size() + 1);
  return std::ranges::any_of(rest, [](const auto& name) { return IsHiddenName(name.native()); });
}

// What lies in `folders` under a name that matches.
S3Listing ListMatches(const Bucket& bucket, const std::vector<std::string>& folders,
                      const std::string& pattern, bool recursive) {
  std::vector<S3Listing> listings(folders.size());
  InParallelRequests(folders.size(),
                     [&](size_t i) { listings[i] = bucket.List(folders[i], recursive); });
  const bool is_literal = pattern.find_first_of(kWildcards) == std::string::npos;
  S3Listing all;
  for (size_t i = 0; i < folders.size(); ++i) {
    const auto matches = [&](const std::string& location) {
      const char* name = &location[location.rfind('/') + 1];
      if (is_literal) return name == pattern;
      return !IsHiddenBelow(location, folders[i]) && fnmatch(pattern.c_str(), name, 0) == 0;
    };
    for (DataFile& file : listings[i].files) {
      if (matches(file.path)) all.files.push_back(std::move(file));
    }
    std::ranges::copy_if(listings[i].folders, std::back_inserter(all.folders), matches);
  }
  return all;
}

// A listing comes a page after the other, so it is split at the first level.
std::vector<DataFile> WithObjectsBelow(const Bucket& bucket, S3Listing found) {
  for (const bool recursive : {false, true}) {
    S3Listing below = ListMatches(bucket, found.folders, "*", recursive);
    std::ranges::move(below.files, std::back_inserter(found.files));
    found.folders = std::move(below.folders);
  }
  return std::move(found.files);
}

}  // namespace

std::vector<DataFile> GlobObjects(const Bucket& bucket, const std::string& pattern) {
  const size_t base = pattern.rfind('/', pattern.find_first_of(kWildcards));
  S3Listing found{.folders = {pattern.substr(0, base)}};
  for (const std::filesystem::path& name : std::filesystem::path(pattern.substr(base + 1))) {
    if (name.empty()) {
      found.files.clear();
    } else if (name == "**") {
      found.files.clear();
      const S3Listing below = ListMatches(bucket, found.folders, "*", /*recursive=*/true);
      std::ranges::copy(below.folders, std::back_inserter(found.folders));
    } else {
      found = ListMatches(bucket, found.folders, name, /*recursive=*/false);
    }
  }
  return WithObjectsBelow(bucket, std::move(found));
}

std::vector<DataFile> ObjectsBelow(const Bucket& bucket, const std::string& folder) {
  return WithObjectsBelow(bucket, {.folders = {folder}});
}

}  // namespace tammar::internal
