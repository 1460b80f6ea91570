#include "physical/useful_workers.h"

#include <cmath>

#include "io/file_table.h"
#include "plan/estimate.h"

namespace tammar::internal {
namespace {

// Linking two workers for a query costs about as much as passing this many bytes through an
// operator.
constexpr double kBytesOfPair = 4 << 20;
// A file may take a request's latency, however small it is.
constexpr double kBytesOfFile = 1 << 20;
// Linking so few workers costs too little to be worth the risk of an estimate that is too low.
constexpr int kFewWorkers = 4;

bool HasUnknownCost(const Plan& plan) {
  const auto is_users = [](const auto& function) { return function.call.code != nullptr; };
  if (const auto* node = plan.as<AggregateNode>()) {
    return std::ranges::any_of(node->aggregates, is_users);
  }
  if (const auto* node = plan.as<WindowNode>()) {
    return std::ranges::any_of(node->functions, is_users);
  }
  if (const auto* node = plan.as<TimeWindowNode>()) {
    return std::ranges::any_of(node->aggregates, is_users);
  }
  return IsAnyOf<UserNode, EventSequenceNode, MatchRecognizeNode, NearestNode, GramianNode,
                 WriteNode>(plan.node);
}

// The bytes that a node emits, or for a scan those that it reads.
double BytesOf(const PlanPtr& plan, Estimator& estimator) {
  constexpr double kRowOverheadBytes = 8;
  const double row_bytes = kRowOverheadBytes + RowBytes(*plan->schema);
  const auto* scan = plan->as<ScanNode>();
  if (scan == nullptr) return estimator.Of(plan).rows * row_bytes;
  const TableFiles* files = scan->table->ListedFiles();
  const double file_count = files != nullptr ? static_cast<double>(files->files.size()) : 0;
  return scan->table->EstimateRows() * row_bytes + file_count * kBytesOfFile;
}

}  // namespace

int UsefulWorkers(const PlanPtr& plan, int least, int workers) {
  if (workers <= std::max(least, kFewWorkers)) return workers;
  Estimator estimator;
  double bytes = 0;
  for (const PlanPtr& node : InputsFirst(plan)) {
    if (HasUnknownCost(*node)) return workers;
    bytes += BytesOf(node, estimator);
  }
  return static_cast<int>(std::clamp<double>(std::sqrt(bytes / kBytesOfPair), least, workers));
}

}  // namespace tammar::internal
