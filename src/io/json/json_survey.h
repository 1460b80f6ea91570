// Looks through whole JSON files for what a sample may miss.
#pragma once

#include "io/json/json_records.h"
#include "io/json/json_shape.h"

namespace tammar::internal {

/// The few records in which a key, or a kind of value under some key, first appears.
class JsonSurvey {
 public:
  /// Reads all of `files`, on all cores. Malformed text is left for a scan to report.
  explicit JsonSurvey(const std::vector<JsonFile>& files);

  /// In the order of the files. Their arrays and objects have no text.
  JsonValues records() const;

 private:
  struct Finds {
    std::vector<JsonToken> tokens;
    StringHeap text;
  };

  static Finds Search(const JsonFile& file, TextRange range);

  std::vector<Finds> finds_;
};

}  // namespace tammar::internal
