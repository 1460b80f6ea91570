// Exact nearest neighbours by cosine similarity, between a stream's vectors and a fixed list of
// probes.
#pragma once

#include "graph/operator.h"

namespace tammar::internal {

struct NearestOptions {
  /// The input's column of lists of numbers.
  std::string column;
  /// The probes, as one column of such lists.
  Batch probes;
  size_t k = 1;
  /// Whether each input row gets its k nearest probes, rather than each probe its k nearest rows.
  bool is_for_each_row = false;
  /// The names of the two columns that it adds: the probe's position, and the cosine.
  std::string probe_name;
  std::string cosine_name;
};

/// Throws a query error unless `field` can hold vectors.
void CheckHoldsVectors(const Field& field);

/// Emits the input's row for each pair of a row and a probe that it finds.
///
/// When it looks for each probe's nearest rows, it holds no rows. It emits every row that is among
/// the k nearest so far, and a later operator must pick the final ones.
///
/// A vector that is null, has a null or has no direction is near nothing. Vectors of different
/// lengths are a data error.
OperatorSpecPtr NearestSpec(NearestOptions options);

}  // namespace tammar::internal
