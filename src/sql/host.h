// The services that the binder needs from a context: running plans, reading and writing files, and
// settings.
#pragma once

#include "core/batch.h"
#include "io/lake/lake_table.h"
#include "plan/plan.h"
#include "sql/option.h"

namespace tammar::internal::sql {

/// What the caller of a statement may do. Each includes those before it. The owner of a context has
/// all, and a client of a server one of the others: see sql/client.h.
enum class Rights : uint8_t { kRead, kWrite, kAll };

/// The errors that these functions throw have no position in the SQL text; the binder adds one.
class Host {
 public:
  virtual ~Host() = default;

  virtual Rights rights() const = 0;

  /// Runs `plan` at once, for values that the binder needs, such as the columns of a PIVOT.
  virtual Batch Run(const PlanPtr& plan) = 0;
  /// Runs `plan`, keeps its rows, and gives a plan that reads them under the same schema.
  virtual PlanPtr Store(const PlanPtr& plan) = 0;
  /// Returns one plan for the rows of all `segments`, in order. Each came from Store, Concatenate
  /// or EmptyPlan.
  virtual PlanPtr Concatenate(const std::vector<PlanPtr>& segments) = 0;
  virtual std::string Explain(const PlanPtr& plan, bool analyze) = 0;

  /// The table function that reads `location`, if it names files of a known format.
  virtual std::optional<std::string> ReaderFor(const std::string& location) = 0;
  virtual const std::vector<std::string>& ReaderNames() = 0;
  virtual PlanPtr Read(const std::string& reader, const OptionValue& locations,
                       const Options& options) = 0;
  /// Returns the number of rows.
  virtual int64_t Copy(const PlanPtr& rows, const std::string& location,
                       const Options& options) = 0;

  virtual LakeCatalogPtr Attach(const std::string& location, const Options& options) = 0;
  /// Called before any change to a lake. It may wait, or throw.
  virtual void BeforeLakeWrite() = 0;
  /// See api/lake_write.h.
  virtual std::vector<WrittenFile> WriteLake(const PlanPtr& rows, const LakeTablePtr& table,
                                             LakeChange change) = 0;

  /// A null restores the default.
  virtual void Configure(const std::string& key, const OptionValue& value) = 0;
  virtual OptionValue Setting(const std::string& key) = 0;
};

}  // namespace tammar::internal::sql
