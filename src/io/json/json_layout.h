// Works out from the start of a JSON file what its rows are.
#pragma once

#include "io/json/json_records.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// Tells a file that is one array from the others, which get kObjects. Whether one of those has an
/// object on each line shows only in its sample.
JsonFile DetectFraming(const TextFile& text, const JsonOptions& options);

/// Whether the rows are objects whose keys are the columns. Unless `options` settle that, the first
/// value that is not null does. Throws a query error if the options contradict each other.
bool DetectRecords(const std::vector<TextFile>& files, const JsonOptions& options);

}  // namespace tammar::internal
