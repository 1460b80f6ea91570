#pragma once

#include "expr/expr.h"

namespace tammar::internal {

/// What is known of the channels that some rows are on.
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
  /// Each key under all the names that it has.
  std::vector<NameSet> keys;

  static Distribution Hashed(Kind kind, const std::vector<std::string>& keys);

  bool is_hashed() const { return kind == Kind::kHash || kind == Kind::kHashToWorker; }
  /// The position of each key in `columns`. Nothing unless it is hashed and all are there. Rows
  /// that agree in `columns` are then together.
  std::optional<std::vector<size_t>> KeysAmong(const std::vector<std::string>& columns) const;
  /// After a projection.
  Distribution After(const std::vector<NamedExpr>& columns) const;
};

}  // namespace tammar::internal
