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

/// Writes its input to files in `folder`, which exists, and emits a row of KeptSchema for each.
OperatorSpecPtr KeepRowsSpec(Destination folder);
const SchemaPtr& KeptSchema();

struct KeptFile {
  /// A digest of its bytes. Empty if there are no rows, and so no file.
  std::string name;
  size_t rows = 0;
  SchemaPtr schema;
};

/// From the rows that KeepRowsSpec emitted, in the order of the work items that they came from.
std::vector<KeptFile> KeptFilesOf(const arrow::Table& emitted);

/// The rows of `files`, of which there is at least one, in their order. Their names are paths below
/// `folder`. Each column has the common type of all files, or this throws a data error.
TablePtr KeptTable(Destination folder, std::vector<KeptFile> files);

}  // namespace tammar::internal
