// The kernels of running functions. Each computes a function of a key's rows up to the current one,
// and keeps a state for every key. The rows of one key come in their order, and those of different
// keys may be mixed.
#pragma once

#include "core/column.h"
#include "ops/time_window/scans.h"

namespace tammar::internal {

/// Rows with their keys and frames. The frame of a row is the last `sizes[row]` rows of its key,
/// itself included. A frame never starts earlier than the previous one of its key.
struct FramedRows {
  /// The key number of each row, which is below `key_count`.
  std::span<const uint32_t> keys;
  size_t key_count;
  VectorPtr sizes;
  /// False if every frame has all rows so far.
  bool slides;
  /// If not empty, 1 for each *probe* row, which gets a result but is in no frame, not even its
  /// own. Only frames that slide have such rows, and only scans and variances take them.
  std::span<const uint8_t> is_probe;
  /// No frame will ever have more rows.
  size_t largest_size = SIZE_MAX;

  bool IsProbe(size_t row) const { return !is_probe.empty() && is_probe[row] != 0; }
};

/// With many keys, waiting for their states to come from memory is most of the work. So a loop over
/// rows prefetches the state of the row this far ahead, and what that state points to for the row
/// half as far.
inline constexpr size_t kRowsFetchedAhead = 24;

/// One kernel serves one kind of frame throughout. Not thread-safe.
class RunningKernel {
 public:
  virtual ~RunningKernel() = default;

  /// `values` has a row for each of `rows`, and so has each column of the result.
  virtual std::vector<Column> Compute(const Column& values, const FramedRows& rows) = 0;
  /// The size of its states.
  virtual size_t Bytes() const = 0;
};

using RunningKernelPtr = std::unique_ptr<RunningKernel>;

/// Gives state columns as ScanFrames does, except that they are not null for frames without a
/// value.
RunningKernelPtr ScanKernel(ScanKind kind, const Type& argument, const Type& state);

/// The variance of doubles, with a divisor of the count less `ddof`. It is null for a frame with no
/// more than `ddof` values.
RunningKernelPtr VarianceKernel(int ddof);

/// Exponential weights: each value weighs 1 - `alpha` times as much as the next.
struct Decay {
  double alpha;
  /// If false, the mean so far weighs 1 - `alpha`, however few values it stands for.
  bool adjusts;
  /// If false, a null reduces the weight of the values before it, as a value would.
  bool ignores_nulls;
};
enum class DecayingMoment : uint8_t { kMean, kBiasedVariance, kVariance };
/// An exponentially weighted moment of doubles.
RunningKernelPtr DecayKernel(const Decay& decay, DecayingMoment moment);

/// Gives two columns: the value `distance` rows earlier, and whether there is such a row. It holds
/// that many values for each key.
RunningKernelPtr LagKernel(const Type& type, size_t distance, size_t batch_rows);
/// Gives the last value of the frame that is not null.
RunningKernelPtr LastValueKernel(const Type& type, size_t batch_rows);
/// Gives the first value. The frames must not slide.
RunningKernelPtr FirstValueKernel(const Type& type, bool ignores_nulls, size_t batch_rows);

}  // namespace tammar::internal
