// Linear interpolation between two values of a type that IsContinuous. `share` runs from 0 at
// `from` to 1 at `to`.
#pragma once

#include "core/column.h"

namespace tammar::internal {

double Between(double from, double to, double share, const Type& type);
/// Decimals are truncated toward zero, and times are rounded to the nearest unit.
Int128 Between(Int128 from, Int128 to, double share, const Type& type);
/// Interpolates row by row, for any such type except integers and dates.
Column Interpolate(const Column& from, const Column& to, const std::vector<double>& shares);

}  // namespace tammar::internal
