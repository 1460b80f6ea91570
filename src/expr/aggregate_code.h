// An aggregate function that a user wrote, as the engine sees it in either language.
#pragma once

#include "core/arrow_kernels.h"
#include "expr/expr.h"

namespace tammar::internal {

enum class AggregateStep : uint8_t { kUpdate, kMerge, kFinalize };

/// Two of these are the same function only if they are the same object.
struct AggregateCode {
  using Arrays = std::vector<ArrowArrayPtr>;
  using Offsets = std::vector<uint32_t>;

  std::string name;
  /// The types that the arguments are cast to. If this is empty, any arguments are accepted as they
  /// are.
  std::vector<Type> argument_types;
  Type state_type;
  Type result_type;
  /// Returns a state or a result for each group. Group g has the rows [offsets[g], offsets[g + 1])
  /// of the arguments or states. There is at least one, and none is null. Threads may call it
  /// concurrently.
  std::function<ArrowArrayPtr(AggregateStep, const Arrays&, const Offsets& offsets)> run;
};

/// Returns `call`, bound to `code` and with its arguments cast. Throws a query error for a wrong
/// number of arguments.
AggregateCall CallOf(std::shared_ptr<const AggregateCode> code, AggregateCall call);

}  // namespace tammar::internal
