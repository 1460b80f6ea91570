// Checks before an append that a reader will be able to read the new files together with the old
// ones.
#pragma once

#include "io/write/draft_writer.h"
#include "io/write/folder_transaction.h"

namespace tammar::internal {

/// Throws an I/O error that names one of `files`, which lie below `folder`, if it has other
/// partition columns than this write, or was written by Tammar in another format. It opens no file.
void CheckSameLayout(const Destination& folder, const std::vector<DataFile>& files,
                     const DraftOptions& options);

/// Throws an I/O error that gives the cause if the folder could not be read whole after `added` has
/// replaced `removed`. `peeked` comes from PeekBelow, and `schema` is that of the new rows. The
/// rest of the folder is listed only if the new files bring a column or a type that the peeked ones
/// lack.
void CheckFilesFit(const Destination& folder, const Listing& peeked, const DraftOptions& options,
                   const Schema& schema, const std::vector<StagedFile>& added,
                   const std::vector<DataFile>& removed);

/// Throws an I/O error if the Parquet file `replaced` records a partition column of another kind
/// than `keys` has. The number 7 must not replace the text 007.
void CheckSameKeyTypes(const DataFile& replaced, const Schema& keys);

/// If `folder` is a partition of a Parquet table, runs CheckFilesFit for that whole table.
void CheckFitsTableAbove(const Destination& folder, DraftOptions options, const Schema& schema,
                         std::vector<StagedFile> added);

}  // namespace tammar::internal
