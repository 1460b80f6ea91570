// The table that a statement writes: a lake table, or one that CREATE TABLE keeps in the context.
#pragma once

#include "sql/environment.h"

namespace tammar::internal::sql {

/// The outcome of a statement that writes.
struct WriteResult {
  CatalogChange change;
  /// The rows that the statement returns, such as a count.
  PlanPtr report;
};

/// One row with the column Count.
PlanPtr CountReport(int64_t rows);

/// What an UPDATE, a DELETE or a MERGE has found. The plans read stored rows.
struct RowChanges {
  /// Only kRowId: the rows that are deleted or updated.
  PlanPtr removed;
  /// How many of those rows each file has, by the file's number. Files with none are absent.
  std::map<int64_t, int64_t> removed_by_file;
  /// The table's columns, and then kRowId, which is null unless the row is an updated one. Null if
  /// there are no such rows.
  PlanPtr added;
};

class Target {
 public:
  /// Throws unless `path` names a table that can be written. `operation` is the statement's verb.
  /// `env` outlives the result.
  static std::unique_ptr<Target> Find(const Environment& env, const ast::Names& path,
                                      const std::string& operation);
  virtual ~Target() = default;

  const Schema& schema() const { return *schema_; }
  const std::vector<ColumnConstraints>& constraints() const { return constraints_; }
  /// Returns the positions of the columns `names`, or of all columns if it is empty. Throws if a
  /// name is unknown or repeated.
  std::vector<size_t> ColumnsNamed(const ast::Names& names, std::string_view clause) const;
  /// The default value of each column.
  std::vector<ExprPtr> Defaults() const;
  /// Casts a value for each column to its type, and refuses a null where the table does.
  std::vector<NamedExpr> AsStored(const std::vector<ExprPtr>& values) const;

  /// `rows` have the table's schema.
  virtual WriteResult Append(const PlanPtr& rows) const = 0;
  /// The table's columns, and then kRowId. Call it once.
  virtual PlanPtr RowsWithIds() = 0;
  /// Runs the plan that finds what to change, and gives one that reads its rows.
  virtual PlanPtr StoreChanges(const PlanPtr& changes) const;
  virtual CatalogChange Apply(const RowChanges& changes) const = 0;

 protected:
  Target(const Environment& env, SchemaPtr schema, std::vector<ColumnConstraints> constraints)
      : env_(env), schema_(std::move(schema)), constraints_(std::move(constraints)) {}

  const Environment& env_;

 private:
  SchemaPtr schema_;
  std::vector<ColumnConstraints> constraints_;
};

using RelationalEntry = Catalog::Entry<Catalog::Relational>;

/// Throws unless `path` names a table that CREATE TABLE keeps in the context.
const RelationalEntry& TableInContext(const Environment& env, const ast::Names& path,
                                      const std::string& operation);

/// Returns a change that replaces the table `old` by `table`, under `name`. The change throws a
/// WriteConflict if another thread has changed the old table meanwhile, and none of the script's
/// changes is then made.
CatalogChange ReplaceTable(const RelationalEntry& old, const QualifiedName& name, TableEntry table);

}  // namespace tammar::internal::sql
