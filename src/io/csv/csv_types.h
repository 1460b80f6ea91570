// Works out the types of a CSV table's columns.
//
// A sample from all over the files proposes them. A survey of more rows, or of all, then looks for
// cells that those types do not take. These join the sample, which proposes again, until none is
// left.
#pragma once

#include "io/csv/csv_source.h"

namespace tammar::internal {

struct CsvTypes {
  /// The columns' names, in the order of their first appearance.
  std::vector<std::string> names;
  /// One for each name.
  std::vector<InferredColumn> columns;
  /// An estimate of the rows in all files.
  double rows = 0;
  /// These keep the text of the columns' sampled values alive.
  std::vector<Owner> texts;
};

/// `files` is not empty. A malformed row past the start of a file is left for a scan to report.
CsvTypes InferCsvTypes(const std::vector<CsvFile>& files, const CsvOptions& options);

/// Returns the types that `options` give. A key that differs from one of `names` only in letter
/// case is spelled like it. Throws a query error if two keys name one column.
TypesByName GivenCsvTypes(const CsvOptions& options, const std::vector<std::string>& names);

}  // namespace tammar::internal
