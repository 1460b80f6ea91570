// Turns readers, executors and partitioners, built-in or not, into the engine's specs.
#include "api/access.h"
#include "core/arrow_bridge.h"
#include "io/cloud/access.h"
#include "io/csv/csv_table.h"
#include "io/json/json_table.h"
#include "io/memory_table.h"
#include "io/parquet/parquet_table.h"
#include "io/user_reader.h"
#include "io/whole_files.h"
#include "ops/aggregate/aggregate.h"
#include "ops/basic.h"
#include "ops/sort/sort.h"
#include "ops/user/rows.h"
#include "plan/sorted_table.h"

namespace tammar {

using internal::Access;
using internal::Cat;
using internal::ExecutorRecipe;
using internal::Fail;
using internal::ReaderRecipe;
using Kind = internal::Partitioner::Kind;
using Operators = std::vector<internal::OperatorSpecPtr>;
using Streams = std::vector<internal::UserStream>;

namespace {

// An executor that takes all its streams as one.
AnyExecutor OneInput(const Operators& operators) {
  return Access::Make<AnyExecutor>(ExecutorRecipe{[operators](const Streams& streams) {
    Operators all = operators;
    if (streams.size() > 1) {
      all.insert(all.begin(), internal::ForwardSpec(static_cast<int>(streams.size())));
    }
    return all;
  }});
}

internal::ChannelJoinOptions ChannelJoin(const JoinOn& on, KeyToKeep keep, const char* suffix) {
  return {internal::ToJoinKind(on.how), on.left, internal::RightKeys(on), keep == KeyToKeep::kRight,
          on.suffix.value_or(suffix)};
}

Partitioner MakePartitioner(internal::Partitioner partitioner) {
  return Access::Make<Partitioner>(std::move(partitioner));
}

}  // namespace

AnyExecutor internal::TwoSides(const internal::OperatorSpecPtr& join) {
  return Access::Make<AnyExecutor>(ExecutorRecipe{[join](const Streams& streams) {
    if (streams.size() != 2 || streams[0].id != 0 || streams[1].id != 1) {
      Fail(Fault::kQuery, "a join executor takes exactly the streams 0 (left) and 1 (right)");
    }
    return Operators{join};
  }});
}

AnyReader::AnyReader(ReaderRecipe recipe)
    : impl_(std::make_shared<ReaderRecipe>(std::move(recipe))) {}

AnyReader::AnyReader(std::shared_ptr<const Reader> original, Copier copy, const std::string& name) {
  const std::string code = Cat("reader '", name, "'");
  const auto make = [original = std::move(original), copy, code](int channels) {
    return internal::UserReaderSpec(code, copy(*original), copy, channels);
  };
  impl_ = std::make_shared<ReaderRecipe>(ReaderRecipe{make, code});
}

AnyReader internal::TableReader(const TablePtr& table, const ScanOptions& scan) {
  ScanRequest request{scan.columns.value_or(table->schema()->names())};
  if (scan.filter) {
    MakePlan(FilterNode{Access::Get(*scan.filter)}, {ScanPlan(table)});  // This checks the filter.
    request.filters = Conjuncts(Access::Get(*scan.filter));
  }
  SourceSpecPtr spec =
      ScanOf(scan.sorted_by ? SortedTable(table, *scan.sorted_by) : table, std::move(request));
  return Access::Make<AnyReader>(ReaderRecipe{[spec](int /*channels*/) { return spec; }});
}

AnyReader internal::FileReader(const Names& locations, const std::function<TablePtr()>& open,
                               const ScanOptions& scan) {
  if (std::ranges::none_of(locations, IsRemote)) return TableReader(open(), scan);
  return Access::Make<AnyReader>(ReaderRecipe{[open, scan](int channels) {
    return Access::Get(TableReader(open(), scan))->make(channels);
  }});
}

AnyReader InputParquetDataset(const Names& locations, const ScanOptions& scan) {
  return internal::FileReader(
      locations, [=] { return internal::OpenParquet(locations, {}); }, scan);
}

AnyReader InputDiskCSVDataset(const Names& locations, const CsvOptions& options,
                              const ScanOptions& scan) {
  return internal::FileReader(
      locations, [=] { return internal::OpenCsv(locations, options); }, scan);
}

AnyReader InputDiskJSONDataset(const Names& locations, const JsonOptions& options,
                               const ScanOptions& scan) {
  return internal::FileReader(
      locations, [=] { return internal::OpenJson(locations, options); }, scan);
}

AnyReader InputArrowDataset(const ArrowTable& table, const ScanOptions& scan) {
  return internal::TableReader(internal::MemoryTable(table), scan);
}

AnyReader InputDiskFilesDataset(const Names& locations, const ScanOptions& scan) {
  return internal::FileReader(locations, [=] { return internal::OpenWholeFiles(locations); }, scan);
}

AnyExecutor::AnyExecutor(ExecutorRecipe recipe)
    : impl_(std::make_shared<ExecutorRecipe>(std::move(recipe))) {}

AnyExecutor::AnyExecutor(std::function<std::unique_ptr<Executor>()> make, const std::string& name) {
  const std::string code = Cat("executor '", name, "'");
  const auto operators = [make = std::move(make), code](const Streams& streams) {
    return Operators{internal::UserExecutorSpec(code, make, streams)};
  };
  impl_ = std::make_shared<ExecutorRecipe>(ExecutorRecipe{operators, code});
}

AnyExecutor::AnyExecutor(std::function<std::unique_ptr<RowExecutor>()> make,
                         const std::string& name)
    : AnyExecutor(internal::AdaptRowExecutors(std::move(make), Cat("executor '", name, "'")),
                  name) {}

AnyExecutor JoinExecutor(const JoinOn& on, KeyToKeep keep) {
  if (on.how != JoinType::kInner) {
    Fail(Fault::kQuery, "JoinExecutor does inner joins only; use BuildProbeJoinExecutor");
  }
  return internal::TwoSides(internal::StreamingJoinSpec(ChannelJoin(on, keep, "_right")));
}

AnyExecutor BuildProbeJoinExecutor(const JoinOn& on, KeyToKeep keep) {
  return internal::TwoSides(internal::BuildProbeJoinSpec(ChannelJoin(on, keep, "_right")));
}

AnyExecutor BroadcastJoinExecutor(const ArrowTable& small, const JoinOn& on) {
  if (!small) Fail(Fault::kQuery, "the small table is a null pointer");
  internal::ChannelJoinOptions options = ChannelJoin(on, KeyToKeep::kLeft, "_small");
  if (internal::KeepsUnmatchedRight(options.kind)) {
    Fail(Fault::kQuery, "a broadcast join cannot be a right or full join, because no channel ",
         "knows which rows of the small table the others matched");
  }
  std::vector<internal::Batch> rows = internal::ImportTable(*small, internal::kUserBatchRows);
  rows.front().schema->IndicesOf(options.right_on);  // This throws for an unknown key.
  return OneInput({internal::BroadcastJoinSpec(std::move(options), std::move(rows))});
}

AnyExecutor CountExecutor() {
  return OneInput({internal::AggregateSpec({{}, {{"column_0", {"count"}}}, internal::kSingle})});
}

AnyExecutor SQLAggExecutor(const Names& keys, const std::vector<OrderBy>& order,
                           const std::vector<Expression>& results, AggregationMode mode) {
  using enum AggregationMode;
  const internal::AggregateMode states{.takes_state = mode == kPartialReduce || mode == kFinal,
                                       .gives_state = mode == kPartialReduce || mode == kPartial};
  internal::AggregateOptions options{internal::ColumnRefs(keys), {}, states};
  std::vector<internal::NamedExpr> columns = options.keys;
  for (const auto& [name, expr] : internal::ToNamedExprs(results)) {
    columns.push_back({name, internal::ExtractAggregates(expr, options.aggregates)});
  }
  if (columns.empty()) Fail(Fault::kQuery, "SQLAggExecutor needs a key or an aggregate");
  if (states.gives_state && !order.empty()) {
    Fail(Fault::kQuery, "a partial aggregation cannot be ordered; give the order to the final one");
  }
  Operators operators = {internal::AggregateSpec(std::move(options))};
  if (!states.gives_state) operators.push_back(internal::ProjectSpec(std::move(columns)));
  if (!order.empty()) operators.push_back(internal::SortSpec({internal::ToSortKeys(order)}));
  return OneInput(operators);
}

AnyExecutor DistinctExecutor(const Names& keys) {
  if (keys.empty()) Fail(Fault::kQuery, "DistinctExecutor needs at least one key");
  return OneInput({internal::DistinctSpec(keys)});
}

AnyExecutor StorageExecutor() { return OneInput({internal::ForwardSpec(1)}); }

AnyExecutor SuperFastSortExecutor(const std::vector<OrderBy>& keys) {
  if (keys.empty()) Fail(Fault::kQuery, "a sort needs at least one key");
  return OneInput({internal::SortSpec({internal::ToSortKeys(keys)})});
}

Partitioner::Partitioner(internal::Partitioner partitioner)
    : impl_(std::make_shared<internal::Partitioner>(std::move(partitioner))) {}

Partitioner PassThroughPartitioner() { return MakePartitioner({Kind::kPassThrough}); }
Partitioner BroadcastPartitioner() { return MakePartitioner({Kind::kBroadcast}); }

Partitioner HashPartitioner(Names keys) {
  if (keys.empty()) Fail(Fault::kQuery, "HashPartitioner needs at least one key");
  return MakePartitioner({Kind::kModulo, std::move(keys)});
}

Partitioner RangePartitioner(std::string key, int64_t total_range) {
  if (total_range < 1) Fail(Fault::kQuery, "total_range must be at least 1, not ", total_range);
  return MakePartitioner({Kind::kRange, {std::move(key)}, total_range});
}

Partitioner FunctionPartitioner(PartitionFunction function, const std::string& name) {
  return MakePartitioner({.kind = Kind::kFunction,
                          .function = internal::UserPartitionFunction(internal::FunctionCode(name),
                                                                      std::move(function))});
}

}  // namespace tammar
