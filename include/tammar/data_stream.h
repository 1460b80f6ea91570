#pragma once

#include "tammar/batch_stream.h"
#include "tammar/built_ins.h"
#include "tammar/dataset.h"
#include "tammar/routing.h"
#include "tammar/write_options.h"

namespace tammar {

class GroupedDataStream;
class OrderedStream;

enum class JoinSide : uint8_t { kLeft, kRight };

/// The limits of a column in DataStream::Clip. Either may be left unset.
struct Bounds {
  std::optional<Expression> low;
  std::optional<Expression> high;
};

/// The options of DataStream::VectorNnJoin.
struct VectorJoinOn {
  /// The column of vectors: lists of numbers, all of one length.
  std::string column;
  /// The same as `column` if unset.
  std::optional<std::string> probe_column;
  int64_t k = 1;
  /// Appended to the names of probe columns that the stream has too.
  std::string suffix = "_probe";
  /// If set, each row of the stream gets its k nearest probes, instead of the other way round.
  bool is_for_each_row = false;
};

/// A query that has not run yet. Immutable, cheap to copy and thread-safe; it may feed any number
/// of others. Each call checks its names and types. Rows come in any order, unless has_order().
class DataStream {
 public:
  Names columns() const;
  /// Columns whose types depend on user code that has not run have Arrow's null type.
  std::shared_ptr<arrow::Schema> schema() const;
  /// Whether it can be made an OrderedStream.
  bool has_order() const;
  Expression operator[](const std::string& column) const;

  /// Returns the rows that OnBadRows::kReject leaves out of this stream's files, as the columns
  /// file, line, reason and text. Running it reads those files again.
  DataStream RejectedRows() const;

  /// Call this directly after reading files. Each call of a later function then gets the rows of
  /// one file, provided that only filters, projections and function columns lie in between.
  DataStream InWholeFiles() const;
  /// Returns the rows in the order of their source, if the stream only filters what it reads and
  /// adds columns to it. Any other stream is returned as it is.
  DataStream InSourceOrder() const;

  DataStream Filter(const Expression& predicate) const;
  DataStream FilterSql(const std::string& predicate) const;
  DataStream Select(const Names& columns) const;
  /// Gives a column for each expression, under its name().
  DataStream Project(const std::vector<Expression>& columns) const;
  /// An unknown name is a query error, since a misspelt one would leave its column in.
  DataStream Drop(const Names& columns) const;
  DataStream Rename(const std::map<std::string, std::string>& old_to_new) const;
  /// Appends the columns, or replaces those of the same name. They cannot refer to each other.
  DataStream WithColumns(const std::vector<Expression>& columns) const;
  /// This and AggSql take a select list, such as "price * 2 as double, lag(price) over () as old".
  DataStream WithColumnsSql(const std::string& columns) const;

  /// Gives a row for each element of the lists in `columns`, which are walked side by side. A row
  /// without elements is dropped, or comes out once with nulls if `keep_empty` is set.
  DataStream Explode(const Names& columns, bool keep_empty = false) const;

  // User code gets the `required` columns, or all if that is empty.

  /// Like WithColumns, with columns that functions compute. A function may not see the rows that a
  /// later filter or limit drops, and is not called at all if its column is dropped.
  DataStream WithFunctionColumns(const std::vector<ColumnFunction>& functions,
                                 const Names& required = {},
                                 const FunctionOptions& options = {}) const;
  DataStream Transform(const TableFunction& function, const NewSchema& new_schema,
                       const Names& required = {}, const FunctionOptions& options = {}) const;
  /// Feeds the rows to `executor` as stream 0.
  DataStream StatefulTransform(
      const AnyExecutor& executor, const NewSchema& new_schema, const Names& required = {},
      const Partitioner& partitioner = PassThroughPartitioner(),
      const PlacementStrategy& placement = CustomChannelsStrategy(1)) const;

  /// Joins with `right`. The result keeps the order of this stream, except in a right or a full
  /// join.
  DataStream Join(const DataStream& right, const JoinOn& on) const;
  /// Joins, and sorts the result into the order of `side`. Every joined row must contain a row of
  /// that side.
  OrderedStream JoinInOrder(const DataStream& right, const JoinOn& on, JoinSide side) const;
  /// Gives all rows of both streams, which must have the same column names in the same positions.
  /// If both are sorted by the same columns they are merged, and on ties this stream's rows come
  /// first.
  DataStream Union(const DataStream& other) const;

  /// `order` sorts the groups, and may only name keys.
  GroupedDataStream GroupBy(const Names& keys, const std::vector<OrderBy>& order = {}) const;
  /// Gives one row of expressions over aggregates. See Aggregate and Summary.
  DataStream Agg(const std::vector<Expression>& results) const;
  DataStream AggSql(const std::string& results) const;
  /// Counts the distinct values that are not null. The result has the column's name.
  DataStream CountDistinct(const std::string& column) const;
  /// Gives the distinct values of `keys`, without the other columns.
  DataStream Distinct(const Names& keys) const;

  /// Replaces values beyond a column's bounds by the bound. Nulls stay.
  DataStream Clip(const std::map<std::string, Bounds>& columns) const;
  /// Gives a row for each of `quantiles`, in the order given. They are estimated from sketches of a
  /// random fraction `sample_factor` of the rows. Numeric columns give doubles.
  DataStream ApproximateQuantile(const Names& columns, const std::vector<double>& quantiles,
                                 double sample_factor = 1) const;
  /// Gives the matrix of the sums of products of `columns`, after subtracting from each its value
  /// in `demean`. It has a row and a column for each of `columns`. Rows with a null in any of them
  /// are skipped.
  DataStream Gramian(const Names& columns, std::vector<double> demean = {}) const;
  /// Gives the Gramian about the columns' means, divided by the number of rows.
  DataStream Covariance(const Names& columns) const;
  /// Pairs each row of `probes` with the k rows that are nearest by cosine similarity. The result
  /// has this stream's columns, then the probe's. A vector that is null, contains a null or has no
  /// direction matches nothing.
  DataStream VectorNnJoin(const ArrowTable& probes, const VectorJoinOn& on) const;

  OrderedStream Sort(const std::vector<OrderBy>& keys) const;
  OrderedStream TopK(const std::vector<OrderBy>& keys, int64_t k) const;
  DataStream Limit(int64_t count, int64_t offset = 0) const;

  /// Runs the query.
  ArrowTable Collect() const;
  /// Runs the query, and stores the rows for Context::ReadDataset. On a cluster, each row is kept
  /// on two workers.
  Dataset Compute() const;
  /// Starts the query, and hands over its rows as they come.
  BatchStream ToBatches() const;
  /// These run the query, and write its rows to a file or a folder, locally or in a cloud. The
  /// files appear only if the query succeeds. They are returned in the order of their names.
  std::vector<WrittenFile> WriteParquet(const std::string& location,
                                        const WriteOptions& options = {}) const;
  std::vector<WrittenFile> WriteCsv(const std::string& location, const WriteOptions& options = {},
                                    const CsvSpelling& spelling = {}) const;
  std::vector<WrittenFile> WriteJson(const std::string& location, const WriteOptions& options = {},
                                     const JsonSpelling& spelling = {}) const;

  /// Describes the optimized plan and its task graph. With `analyze` it runs the query, discards
  /// the rows, and adds each operator's rows, time and memory.
  std::string Explain(bool analyze = false) const;
  /// Draws the task graph as an SVG picture.
  std::string Draw() const;

 private:
  friend internal::Access;
  friend GroupedDataStream;
  using Plan = std::shared_ptr<const internal::Plan>;

  DataStream(std::shared_ptr<internal::Session> session, Plan plan)
      : session_(std::move(session)), impl_(std::move(plan)) {}
  DataStream With(Plan plan) const { return {session_, std::move(plan)}; }

  std::shared_ptr<internal::Session> session_;
  Plan impl_;
};

/// A stream with grouping keys. Its results have a row for each group, with the keys first. Null
/// keys form a group.
class GroupedDataStream {
 public:
  DataStream Agg(const std::vector<Expression>& results) const;
  DataStream AggSql(const std::string& results) const;
  DataStream CountDistinct(const std::string& column) const;

  /// Feeds the keys and required columns of both sides, which have the same keys, to `executor` as
  /// streams 0 and 1. Equal keys reach one channel, and a side with an order arrives in it.
  DataStream Cogroup(const GroupedDataStream& right, const AnyExecutor& executor,
                     const NewSchema& new_schema, const Names& required_left = {},
                     const Names& required_right = {}) const;

 private:
  friend DataStream;
  GroupedDataStream(DataStream input, Names keys, std::vector<OrderBy> order)
      : input_(std::move(input)), keys_(std::move(keys)), order_(std::move(order)) {}

  DataStream input_;
  Names keys_;
  std::vector<OrderBy> order_;
};

}  // namespace tammar
