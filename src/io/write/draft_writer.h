// The first phase of writing many files: each channel writes its rows to drafts in a scratch
// folder. draft_output.h has the second.
#pragma once

#include "graph/operator.h"
#include "io/write/encoding.h"

namespace tammar::internal {

struct DraftOptions {
  Destination scratch;
  /// The files will be FOLDER/PARTITION/NAME; see folder/part_names.h.
  std::string folder;
  std::string prefix;
  /// Whether the prefix is Tammar's, so that the names get a digest, and numbers of one width.
  bool has_own_prefix = false;
  Encoding encoding;
  std::vector<std::string> partition_by;
  size_t rows_per_file = 0;
  /// The number of each channel's first file.
  size_t first_number = 0;
  /// If not empty, names a column that is not stored. Rows with the same value in it go to one
  /// channel.
  std::string gather_by;

  /// Returns the final name of a file. `schema` includes the partition columns, and `suffixes` are
  /// those of the PartitionFolder.
  std::string NameOf(const Schema& schema, int channel, size_t number,
                     std::string_view suffixes) const;
};

/// The row that a draft writer emits for each file: its future `filename`, its `rows`, and its
/// `draft`. With a channel's first file, `schema` has the serialized schema of the input, whose
/// types the plan may not know. Otherwise it is empty.
///
/// `draft` is a name in the scratch folder, or else a receipt. A replay must emit what the first
/// run did, yet a worker that was given up for lost may still be writing, so no two runs can share
/// a file. With lineage, `draft` is therefore a digest of the file's name and bytes, and an empty
/// file named DIGEST=NAME says which of the equal copies is whole.
const SchemaPtr& DraftSchema();

OperatorSpecPtr DraftWriterSpec(DraftOptions options);

/// Throws a query error unless rows of `schema` can be written with `options`.
void CheckDraftColumns(const DraftOptions& options, const Schema& schema);

}  // namespace tammar::internal
