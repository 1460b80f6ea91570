#pragma once

#include "expr/expr.h"

namespace tammar::internal {

/// What is known about how rows are spread over channels.
struct Distribution {
  enum class Kind : uint8_t {
    kAny,
    /// The hash of the keys chose each row's channel. That also makes it kHashToWorker.
    kHash,
    /// The hash of the keys chose each row's worker, as a join's exchange does.
    kHashToWorker,
    /// Each worker has a range of a sort on one of its channels, and the ranges ascend with the
    /// workers.
    kRanges,
  };

  Kind kind = Kind::kAny;
  /// For each key, the names of all columns that hold its value.
  std::vector<NameSet> keys;

  static Distribution Hashed(Kind kind, const std::vector<std::string>& keys);

  bool is_hashed() const { return kind == Kind::kHash || kind == Kind::kHashToWorker; }
  /// Returns the position of each key in `columns`, or nothing unless the rows are hashed and all
  /// keys are there. If they are, rows that agree in `columns` are together.
  std::optional<std::vector<size_t>> KeysAmong(const std::vector<std::string>& columns) const;
  /// The distribution that is left after a projection to `columns`.
  Distribution After(const std::vector<NamedExpr>& columns) const;
};

}  // namespace tammar::internal
