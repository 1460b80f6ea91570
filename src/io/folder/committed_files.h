// The reader's side of the commit protocol (write/folder_transaction.h). It lists folders as they
// are between commits, although writers may be at work or may have died at it. A reader takes no
// lock and writes nothing.
//
// A listing takes time, so a whole commit can happen during one, and leave no record to show for
// it. Each round therefore goes: listing, records, listing. If both listings have the same files,
// apart from those that the records name, these were the table when the records were read.
// Otherwise the second listing becomes the first of another round.
#pragma once

#include "io/files.h"

namespace tammar::internal {

/// Returns, for each place, its files that are not hidden, in no order. They include all files of a
/// write or none, whether it is Tammar's or that of Spark's streaming sink. Throws an I/O error if
/// files keep being replaced for several seconds.
std::vector<std::vector<DataFile>> ListCommitted(const std::vector<FolderOrGlob>& places);

}  // namespace tammar::internal
