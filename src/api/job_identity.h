#pragma once

#include "plan/plan.h"

namespace tammar::internal {

/// What a job reads and computes, to tell whether a second run is of the same job.
class JobIdentity {
 public:
  /// `options` stands for how the rows are written. Throws a query error for a table whose changes
  /// cannot be told.
  JobIdentity(const PlanPtr& plan, const std::string& options);

  /// The text that is stored.
  std::string ToString() const;
  /// How this differs from the job that `stored` was made for, such as "the input 'a.csv' has
  /// changed"; empty if it does not. Of another build's job, only the files are compared. Throws an
  /// I/O error that names `path` if the text is of a later version.
  std::string DifferenceFrom(std::string_view stored, const std::string& path) const;
  static bool IsOfThisBuild(std::string_view stored);

 private:
  // Each plan's node, inputs first, and then the options.
  struct Part {
    std::string digest;
    PlanPtr node;
    bool is_table = false;
  };

  std::string DifferenceOfFiles(const std::map<std::string, std::string>& stored) const;
  std::string DifferenceOfParts(const std::vector<std::string>& stored) const;

  std::map<std::string, std::string> versions_;  // By the path of each file.
  std::vector<Part> parts_;
};

}  // namespace tammar::internal
