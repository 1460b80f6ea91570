// Looks through whole JSON files for what a sample may miss.
#pragma once

#include "io/json/json_records.h"
#include "io/json/json_shape.h"

namespace tammar::internal {

/// Finds the few records in which a key, or a class of value under some key, first appears.
/// Inference on those gives the same types as on all records.
class JsonSurvey {
 public:
  /// Reads `files` on all cores, as far as the sample_size of `options`. Malformed text is left for
  /// a scan to report.
  JsonSurvey(const std::vector<JsonFile>& files, const JsonOptions& options);

  /// Returns the records in the order of the files. Their arrays and objects have no text.
  JsonValues records() const;

 private:
  struct Findings {
    std::vector<JsonValue> values;
    StringHeap text;
  };

  static Findings Search(const JsonFile& file, TextRange range, const JsonOptions& options);

  std::vector<Findings> findings_;
};

}  // namespace tammar::internal
