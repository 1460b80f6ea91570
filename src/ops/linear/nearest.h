// Exact nearest neighbours by cosine, between a stream's vectors and a fixed list of probes.
#pragma once

#include "graph/operator.h"

namespace tammar::internal {

struct NearestOptions {
  /// The input's column of lists of numbers.
  std::string column;
  /// One column of the same kind.
  Batch probes;
  size_t k = 1;
  /// Whether each input row gets its k nearest probes, rather than each probe its k nearest rows.
  bool is_for_each_row = false;
  /// Of the two columns that it adds: the probe's position, and the cosine.
  std::string probe_name;
  std::string cosine_name;
};

/// Throws a query error unless `field` can hold vectors.
void CheckHoldsVectors(const Field& field);

/// Emits the input's row for each pair that it finds. For probes these are only candidates, among
/// which are the channel's k nearest, so it holds no rows. A vector that is null, has a null or has
/// no direction is near nothing. Vectors of different lengths are a data error.
OperatorSpecPtr NearestSpec(NearestOptions options);

}  // namespace tammar::internal
