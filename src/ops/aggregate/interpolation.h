// Values between two others of a type that IsContinuous. `share` runs from 0 at `from` to 1 at
// `to`.
#pragma once

#include "core/column.h"

namespace tammar::internal {

double Between(double from, double to, double share, const Type& type);
/// Decimals are cut toward zero, and times go to the nearest unit.
Int128 Between(Int128 from, Int128 to, double share, const Type& type);
/// Row by row, for any such type but the integers and dates.
Column Interpolate(const Column& from, const Column& to, const std::vector<double>& shares);

}  // namespace tammar::internal
