// How one window function is computed.
#pragma once

#include "graph/context.h"
#include "ops/window/frames.h"
#include "ops/window/functions.h"

namespace tammar::internal {

/// Not thread-safe.
class WindowKernel {
 public:
  virtual ~WindowKernel() = default;

  /// A value for each row. Without rows, this still gives the result's type.
  virtual Column Compute(const Partitions& partitions) = 0;
  /// The same for a sealed partition on disk. It and this kernel must outlive the result.
  virtual StretchKernel Over(const LargePartition& partition) = 0;
};

using WindowKernelPtr = std::unique_ptr<WindowKernel>;

/// What a kernel is made from. `function` and `run` outlive it.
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
  /// For a call with an ORDER BY of its own; null if it takes none.
  WindowKernelPtr (*bind_ordered)(const WindowBinding& binding) = nullptr;
  size_t min_args = 0;
  size_t max_args = 0;
  bool can_ignore_nulls = false;
  RankMeasure measure = RankMeasure::kNone;
  /// It computes with the values of the window's sort keys.
  bool reads_order = false;
};

std::span<const PositionalFunction> PositionalFunctions();
/// Null if there is none.
const PositionalFunction* FindPositional(std::string_view name);

WindowKernelPtr BindAggregate(const WindowBinding& binding);

}  // namespace tammar::internal
