// The log of a folder that Spark's streaming file sink writes. Only the files that it names hold
// the table's rows: the others are from tasks that failed, or have not been committed yet.
#pragma once

#include <optional>
#include <unordered_map>

#include "io/files.h"

namespace tammar::internal {

inline constexpr std::string_view kSinkLogName = "_spark_metadata";

/// Whether `folder` has such a log. One that we are not allowed to list counts as none.
bool HasSinkLog(const std::string& folder, const CloudAccessPtr& cloud);

class SinkLog {
 public:
  /// Returns the log of `folder`, if it has one. Throws an I/O error if the log is damaged, lacks a
  /// batch, or is of an unknown version.
  static std::optional<SinkLog> Read(const std::string& folder, const CloudAccessPtr& cloud);

  /// Whether the log names the file with the path `name` below the folder. The folder may have
  /// moved since it was written.
  bool Has(std::string_view name) const;

 private:
  void Apply(std::string_view batch, const std::string& path);

  /// The logged paths, by their last names.
  std::unordered_map<std::string, std::set<std::string>> paths_;
};

}  // namespace tammar::internal
