// The rows that a job keeps between its stages. They are in the engine's own encoding, which holds
// every type, and which only the same build reads.
#pragma once

#include "graph/operator.h"
#include "io/table.h"
#include "io/write/destination.h"

namespace arrow {
class Table;
}

namespace tammar::internal {

/// The operator writes its input to files in `folder`, which must exist, and emits a row of
/// KeptSchema for each.
OperatorSpecPtr KeepRowsSpec(Destination folder);
const SchemaPtr& KeptSchema();

struct KeptFile {
  /// A digest of the file's bytes. It is empty if there are no rows, and so no file.
  std::string name;
  size_t rows = 0;
  SchemaPtr schema;
};

/// Returns the files that KeepRowsSpec has reported, in the order of the work items that their rows
/// came from.
std::vector<KeptFile> KeptFilesOf(const arrow::Table& emitted);

/// Returns a table of the rows of `files`, in their order. There must be at least one, and their
/// names are paths below `folder`. Each column has the common type of all files; if there is none,
/// this throws a data error.
TablePtr KeptTable(Destination folder, std::vector<KeptFile> files);

}  // namespace tammar::internal
