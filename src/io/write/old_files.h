// Finds the files that a write will join or replace.
#pragma once

#include "io/write/encoding.h"
#include "io/write/folder_transaction.h"

namespace tammar::internal {

/// Lists some files from all over a folder, at a cost that does not grow with the folder. Unless
/// the result is truncated, these are all.
Listing PeekBelow(const Destination& folder);

/// Lists the files in the partitions that receive `added` ones, however their folders are spelled.
/// It enters no other partition. `keys` are the partition columns.
Listing ListPartitionsOf(const Destination& folder, const std::vector<StagedFile>& added,
                         const Schema& keys);

/// Returns those of `files` that a reader of `encoding` would take beside the new ones, and those
/// that Tammar has written in another format. Throws an I/O error for one that no reader could
/// open.
std::vector<DataFile> DataFilesAmong(std::vector<DataFile> files, const Encoding& encoding);

/// Whether `name` is `prefix`, some numbers with dashes, and then `extension`.
bool IsNumbered(std::string_view name, const std::string& prefix, const std::string& extension);

/// Whether a file is named as Tammar names the files of a folder, in any format.
bool IsOwnFileName(std::string_view path);

/// Throws an I/O error if a file cannot be deleted, or lies behind a link to a folder.
void CheckRemovable(const Destination& folder, const std::vector<DataFile>& files);

}  // namespace tammar::internal
