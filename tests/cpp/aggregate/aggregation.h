// Builds aggregate calls, and runs them in a single mode or through the three that pass state.
#pragma once

#include "ops/aggregate/aggregate.h"
#include "support/data.h"
#include "support/drive.h"

namespace tammar::internal {

inline AggregateCall Of(const std::string& function, const Strings& columns = {}) {
  AggregateCall call{function};
  for (const std::string& column : columns) call.args.push_back(ColumnRef(column));
  return call;
}

struct Aggregation {
  Strings keys;
  std::vector<AggregateCall> calls;

  OperatorSpecPtr Spec(AggregateMode mode) const {
    AggregateOptions options{ColumnRefs(keys), {}, mode};
    for (const AggregateCall& call : calls) {
      options.aggregates.push_back({Cat("result", options.aggregates.size()), call});
    }
    return AggregateSpec(options);
  }

  Strings Single(TestChannel& channel, const std::vector<Batch>& input) const {
    return SortedRowsOf(channel.Drive(Spec(kSingle), input));
  }

  /// Runs a Partial for each batch, a PartialReduce for each three of those, and one Final.
  Strings InThreeModes(TestChannel& channel, const std::vector<Batch>& input) const {
    std::vector<Batch> partial;
    std::vector<Batch> reduced;
    for (size_t i = 0; i < input.size(); ++i) {
      for (const Batch& state : channel.Drive(Spec(kPartial), {input[i]})) partial.push_back(state);
      if (i % 3 != 2 && i + 1 < input.size()) continue;
      for (const Batch& state : channel.Drive(Spec(kPartialReduce), std::exchange(partial, {}))) {
        reduced.push_back(state);
      }
    }
    return SortedRowsOf(channel.Drive(Spec(kFinal), reduced));
  }
};

}  // namespace tammar::internal
