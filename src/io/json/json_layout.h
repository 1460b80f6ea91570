// Works out from the start of a JSON file what its rows are.
#pragma once

#include "io/json/json_records.h"
#include "tammar/read_options.h"

namespace tammar::internal {

/// Tells an array from other files; which of those are lines shows only in their sample.
JsonFile DetectFraming(const TextFile& text, const JsonOptions& options);

/// Whether the rows are objects whose keys are the columns. Unless `options` say, the first value
/// that is not null does. Throws a query error if the options contradict each other.
bool DetectRecords(const std::vector<TextFile>& files, const JsonOptions& options);

}  // namespace tammar::internal
