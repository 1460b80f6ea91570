// An aggregate function that a user wrote, as the engine sees it in either language.
#pragma once

#include "core/arrow_kernels.h"
#include "expr/expr.h"

namespace tammar::internal {

enum class AggregateStep : uint8_t { kUpdate, kMerge, kFinalize };

/// Equal only to itself.
struct AggregateCode {
  using Arrays = std::vector<ArrowArrayPtr>;
  using Offsets = std::vector<uint32_t>;

  std::string name;
  /// What the arguments are cast to. If empty, any are taken as they are.
  std::vector<Type> argument_types;
  Type state_type;
  Type result_type;
  /// Gives a state or a result for each group. Group g has the rows [offsets[g], offsets[g + 1]) of
  /// the arguments or states: at least one, and no nulls. Threads call it at the same time.
  std::function<ArrowArrayPtr(AggregateStep, const Arrays&, const Offsets& offsets)> run;
};

/// `call` as a call of `code`. Throws a query error for a wrong number of arguments.
AggregateCall CallOf(std::shared_ptr<const AggregateCode> code, AggregateCall call);

}  // namespace tammar::internal
