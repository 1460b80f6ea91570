// Whether new files can join those in a folder, so that a reader gets the rows of both.
#pragma once

#include "io/write/encoding.h"

namespace tammar::internal {

/// Throws an I/O error that names one of the folder's `files` if it may hold rows that a reader of
/// `encoding` would leave out after the write.
void CheckNoneIsHidden(const Destination& folder, const std::vector<std::string>& files,
                       const Encoding& encoding);

/// Throws an I/O error that names one of `files`, which have the format of `encoding`, if it does
/// not go with the new file at the whole path `draft`, whose columns are `names`. It opens only a
/// sample of many files.
void CheckDraftFits(const Destination& folder, std::vector<std::string> files,
                    const Encoding& encoding, const std::string& draft,
                    const std::vector<std::string>& names);

}  // namespace tammar::internal
