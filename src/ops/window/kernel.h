// The interface that each window function implements, and the table of those that are not
// aggregates.
#pragma once

#include "graph/context.h"
#include "ops/window/frames.h"
#include "ops/window/functions.h"

namespace tammar::internal {

/// Computes one window function. Not thread-safe.
class WindowKernel {
 public:
  virtual ~WindowKernel() = default;

  /// Returns a value for each row. Without rows, it still tells the result's type.
  virtual Column Compute(const Partitions& partitions) = 0;
  /// The same for a sealed partition on disk. The partition and this kernel must outlive the
  /// result.
  virtual SliceKernel Over(const LargePartition& partition) = 0;
};

using WindowKernelPtr = std::unique_ptr<WindowKernel>;

/// What a kernel is made from. `function` and `run` must outlive the kernel.
struct WindowBinding {
  const WindowFunction& function;
  const std::vector<SortKey>& order;
  const Schema& input;
  const RunContext& run;
};

/// A function that is not an aggregate.
struct PositionalFunction {
  std::string_view name;
  WindowKernelPtr (*bind)(const WindowBinding& binding);
  /// Binds a call with an ORDER BY of its own. Null if the function takes none.
  WindowKernelPtr (*bind_ordered)(const WindowBinding& binding) = nullptr;
  size_t min_args = 0;
  size_t max_args = 0;
  bool can_ignore_nulls = false;
  RankMeasure measure = RankMeasure::kNone;
  /// Whether it computes with the values of the window's sort keys.
  bool reads_order = false;
};

std::span<const PositionalFunction> PositionalFunctions();
/// Returns null if there is no such function.
const PositionalFunction* FindPositional(std::string_view name);

WindowKernelPtr BindAggregate(const WindowBinding& binding);

}  // namespace tammar::internal
