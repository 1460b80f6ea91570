#pragma once

#include <cstddef>
#include <set>
#include <string>

namespace tammar::internal {

/// The rows that user code gets at a time from built-in operators.
inline constexpr size_t kUserBatchRows = 65536;

/// What one run goes by. Only the speed of a query may depend on these, never its result.
struct Settings {
  int threads = 1;
  /// What operators aim for in their output. They accept batches of any size.
  size_t batch_rows = 4096;
  /// What may wait on one input of one channel. A queue always takes one output.
  size_t queue_bytes = size_t{4} << 20;
  std::string spill_dir = "/tmp";
  /// Optimizer rules that are switched off, by name.
  std::set<std::string, std::less<>> disabled_rules;
  /// For tests: see HashRows.
  bool collide_hashes = false;
};

}  // namespace tammar::internal
