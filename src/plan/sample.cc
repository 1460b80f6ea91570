#include "plan/sample.h"

#include <algorithm>

#include "core/builder.h"
#include "core/hash.h"
#include "expr/evaluator.h"
#include "graph/lone_channel.h"
#include "io/parallel.h"

namespace tammar::internal {
namespace {

// Restates `exprs` over the input of `columns`. False if they could then give other values, or have
// grown too large to be worth it.
bool Inline(const std::vector<NamedExpr>& columns, Exprs& exprs) {
  constexpr size_t kMaxNodes = 100;
  const auto can_inline = [](const ExprPtr& expr) {
    return TreeSize(expr, kMaxNodes) < kMaxNodes && !IsVolatile(expr);
  };
  if (!std::ranges::all_of(exprs, can_inline)) return false;
  NameSet used;
  for (const ExprPtr& expr : exprs) CollectColumns(expr, used);
  for (const auto& [name, definition] : columns) {
    if (used.contains(name) && !can_inline(definition)) return false;
  }
  const Replacements definitions = Definitions(columns);
  for (ExprPtr& expr : exprs) expr = Substitute(expr, definitions);
  return true;
}

// The scan that `exprs` stem from, or null. They are restated over its table's columns.
PlanPtr TraceToScan(PlanPtr plan, Exprs& exprs) {
  const auto has_columns = [&](const PlanPtr& input) {
    return std::ranges::all_of(exprs, [&](auto& expr) { return Covers(*input->schema, expr); });
  };
  while (plan->as<ScanNode>() == nullptr) {
    if (IsAnyOf<AggregateNode, TimeWindowNode, EventSequenceNode, MatchRecognizeNode, GramianNode,
                UserNode, RecursiveNode>(plan->node)) {
      return nullptr;
    }
    const auto* project = plan->as<ProjectNode>();
    if (project != nullptr && !Inline(project->columns, exprs)) return nullptr;
    const auto input = std::ranges::find_if(plan->inputs, has_columns);
    if (input == plan->inputs.end()) return nullptr;
    plan = PlanPtr(*input);
  }
  return Inline(plan->as<ScanNode>()->columns, exprs) ? plan : nullptr;
}

// Returns up to `max_rows` rows, spread over the item's first batch that has any.
std::vector<Column> SampleOfItem(const SourceSpec& scan, size_t item, const Exprs& exprs,
                                 size_t max_rows, RunContext& run) {
  // A filter that few rows pass must not make it read the whole item.
  constexpr int kMaxBatches = 8;
  LoneChannel channel(run);
  const std::unique_ptr<Source> source = scan.Open(channel);
  source->Start(item);
  Batch batch;
  for (int tried = 0; tried < kMaxBatches && batch.rows == 0; ++tried) {
    if (!source->Next(batch)) return {};
  }
  if (batch.rows == 0) return {};
  const auto rows = Indices::Make(std::min(max_rows, batch.rows));
  for (size_t i = 0; i < rows->size(); ++i) rows->data()[i] = i * batch.rows / rows->size();
  std::vector<Column> columns = Evaluator(exprs, *batch.schema).Evaluate(batch.Select(rows));
  // A copy pins none of the pages that were read.
  for (Column& column : columns) {
    ColumnBuilder copy(column.type());
    copy.Append(column);
    column = Column(copy.Finish());
  }
  return columns;
}

std::vector<Column> Concatenated(std::vector<std::vector<Column>> samples) {
  std::erase_if(samples, [](const std::vector<Column>& sample) { return sample.empty(); });
  std::vector<Column> columns;
  for (size_t i = 0; !samples.empty() && i < samples[0].size(); ++i) {
    ColumnBuilder whole(samples[0][i].type());
    for (const std::vector<Column>& sample : samples) whole.Append(sample[i]);
    columns.emplace_back(whole.Finish());
  }
  return columns;
}

}  // namespace

std::vector<Column> Sample(PlanPtr plan, Exprs exprs, size_t max_items) {
  constexpr size_t kSampleRows = 16384;
  plan = TraceToScan(std::move(plan), exprs);
  if (!plan || !plan->as<ScanNode>()->table->CanBeSampled()) return {};
  const ScanNode& node = *plan->as<ScanNode>();
  NameSet used;
  for (const ExprPtr& expr : exprs) CollectColumns(expr, used);
  ScanRequest request{.columns = {used.begin(), used.end()}, .filters = node.filters};
  if (std::ranges::any_of(request.filters, IsVolatile)) request.filters.clear();
  const SourceSpecPtr scan = node.table->Scan(std::move(request));
  const size_t count = std::min(max_items, scan->items());
  std::vector<std::vector<Column>> samples(count);
  RunContext run({}, std::make_shared<MemoryBudget>(SIZE_MAX));
  ForEachOnCores(count, [&](size_t i) {
    const size_t item = (2 * i + 1) * scan->items() / (2 * count);
    try {
      samples[i] = SampleOfItem(*scan, item, exprs, kSampleRows / count, run);
    } catch (const Error& error) {
      // The query may never reach the row at fault. If it does, it reports the same.
      if (error.fault() != Fault::kData) throw;
    }
  });
  return Concatenated(std::move(samples));
}

std::map<uint64_t, double> SharesOfHashes(const std::vector<Column>& keys) {
  if (keys.empty()) return {};
  std::vector<uint64_t> hashes(keys[0].size());
  HashRows(keys, hashes.size(), hashes.data());
  std::map<uint64_t, double> shares;
  for (const uint64_t hash : hashes) shares[hash] += 1.0 / static_cast<double>(hashes.size());
  return shares;
}

}  // namespace tammar::internal
