#include "ops/aggregate/column_access.h"

#include "core/builder.h"

namespace tammar::internal {

Column TakeOr(const Column& values, std::span<const uint32_t> rows, const Column& otherwise) {
  std::vector<uint32_t> taken;
  std::vector<uint32_t> missing;
  for (uint32_t i = 0; i < rows.size(); ++i) {
    rows[i] == kNoRow ? missing.push_back(i) : taken.push_back(rows[i]);
  }
  if (missing.empty()) return values.Select(Indices::Copy(rows));
  ColumnBuilder both(values.type());
  both.Append(values, taken);
  both.Append(otherwise, missing);
  const auto places = Indices::Make(rows.size());
  size_t next_taken = 0;
  size_t next_missing = taken.size();
  for (size_t i = 0; i < rows.size(); ++i) {
    places->data()[i] = rows[i] == kNoRow ? next_missing++ : next_taken++;
  }
  return {both.Finish(), places};
}

}  // namespace tammar::internal
