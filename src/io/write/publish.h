// Puts finished files into a folder, as nearly in one step as the file system allows.
#pragma once

#include "io/write/destination.h"

namespace tammar::internal {

struct Publication {
  /// The whole path of a file in the scratch folder.
  std::string draft;
  /// Its new path, below the folder.
  std::string name;
};

/// The paths below `folder` of the files that are not hidden; none if there is no such folder.
std::vector<std::string> VisibleFiles(const Destination& folder);

/// Errors name `folder`, whose scratch folder it is.
void MakeScratch(const Destination& scratch, const Destination& folder);
/// On this machine, whoever still writes there can then make no more files.
void RemoveScratch(const Destination& scratch) noexcept;

/// Makes `folder` if need be, adds `files`, and then removes those that `replaced` names, which may
/// throw to prevent all that. If adding fails, the folder is put back as it was. On this machine
/// that goes for removing too, a new folder appears at once, and writers take turns.
/// Drafts may move before `replaced` is called, and `files` then says where they are.
void Publish(const Destination& folder, const Destination& scratch, std::vector<Publication>& files,
             const std::function<std::vector<std::string>()>& replaced);

}  // namespace tammar::internal
