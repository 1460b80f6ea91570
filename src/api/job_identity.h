// A fingerprint of a job: the versions of its input files, and a digest of each node of its plan.
#pragma once

#include "plan/plan.h"

namespace tammar::internal {

/// Tells whether a second run under the same name is the same job.
class JobIdentity {
 public:
  /// `options` encodes how the rows are written. Throws a query error for a table whose changes
  /// cannot be detected.
  JobIdentity(const PlanPtr& plan, const std::string& options);

  /// Returns the text that is stored in the job's folder.
  std::string ToString() const;
  /// Says how this differs from the job that `stored` describes, such as "the input 'a.csv' has
  /// changed", or returns an empty string. If another build wrote `stored`, only the files are
  /// compared. Throws an I/O error that names `path` if the text has a later version.
  std::string DifferenceFrom(std::string_view stored, const std::string& path) const;
  static bool IsOfThisBuild(std::string_view stored);

 private:
  // There is one for each table and each node of the plan, inputs first, and last for the options.
  struct Step {
    std::string digest;
    PlanPtr node;
    bool is_table = false;
  };

  std::string DifferenceOfFiles(const std::map<std::string, std::string>& stored) const;
  std::string DifferenceOfSteps(const std::vector<std::string>& stored) const;

  std::map<std::string, std::string> versions_;  // Each input file's version, by its path.
  std::vector<Step> steps_;
};

}  // namespace tammar::internal
