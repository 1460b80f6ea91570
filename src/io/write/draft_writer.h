// The first half of writing a folder: each channel writes its rows to files in a scratch folder.
// FolderOutput is the second half.
#pragma once

#include "graph/operator.h"
#include "io/write/encoding.h"

namespace tammar::internal {

struct DraftOptions {
  Destination scratch;
  /// The files will be FOLDER/PARTITION/PREFIX-CHANNEL-NUMBER.EXTENSION.
  std::string folder;
  std::string prefix;
  /// The least number of digits in the last two.
  size_t digits = 0;
  Encoding encoding;
  std::vector<std::string> partition_by;
  size_t rows_per_file = 0;

  std::string NameOf(int channel, size_t number) const;
};

/// What a draft writer emits for each file: its `filename` to be, its `rows`, and its `draft`.
/// With a channel's first file, `schema` has the bytes of the input's, whose types the plan may not
/// know. Otherwise it is empty.
///
/// `draft` is a name in the scratch folder, or else a receipt. A replay must emit what the first
/// run did, yet a worker that was given up for lost may still be writing, so no two runs can share
/// a file. With lineage, `draft` is therefore a digest of the file's name and bytes, and an empty
/// file named DIGEST=NAME says which of the equal copies is whole.
const SchemaPtr& DraftSchema();

OperatorSpecPtr DraftWriterSpec(DraftOptions options);

/// Throws a query error unless rows of `schema` can be written so.
void CheckDraftColumns(const DraftOptions& options, const Schema& schema);

}  // namespace tammar::internal
