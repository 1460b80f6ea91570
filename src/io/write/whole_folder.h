// Commits a local folder by a single rename, so that other tools see the change atomically too.
// Each function returns false, with nothing changed, if it cannot be used.
#pragma once

#include "io/write/folder_transaction.h"

namespace tammar::internal {

/// Creates a folder that did not exist, with the `added` files. It fails if another writer has just
/// made it.
bool TryNewFolder(const Destination& folder, const Scratch& scratch,
                  const std::vector<StagedFile>& added);

/// Builds a replica of the folder beside it, with the `added` files and without the `removed` ones,
/// and swaps the two. The caller must hold a FolderTransaction.
bool TrySwapFolder(const Destination& folder, const Scratch& scratch,
                   const std::vector<StagedFile>& added, const std::vector<DataFile>& removed);

}  // namespace tammar::internal
