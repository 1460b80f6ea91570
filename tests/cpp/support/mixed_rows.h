// Seeded rows of every layout, for operators that group and order them.
#pragma once

#include "support/data.h"

namespace tammar::internal {

/// `id` numbers the rows. The other columns take about `spread` values each, and nulls: flag,
/// small, big, real (with NaN, and quarters so that sums are exact), money, wide, text, day, span,
/// list and pair (a struct).
Batch MixedRows(size_t rows, int spread, unsigned seed = 1);

/// The same rows, as a Parquet scan gives them: each column indexes a dictionary.
Batch AsDictionaries(const Batch& batch);

}  // namespace tammar::internal
