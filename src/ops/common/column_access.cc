#include "ops/common/column_access.h"

#include "core/builder.h"

namespace tammar::internal {

Column TakeOr(const Column& values, std::span<const uint32_t> rows, const Column& otherwise) {
  std::vector<uint32_t> taken;
  std::vector<uint32_t> missing;
  for (uint32_t i = 0; i < rows.size(); ++i) {
    if (rows[i] == kNoRow) {
      missing.push_back(i);
    } else {
      taken.push_back(rows[i]);
    }
  }
  if (missing.empty()) return values.Select(Indices::Copy(rows));
  ColumnBuilder both(values.type());
  both.Append(values, taken);
  both.Append(otherwise, missing);
  const auto places = Indices::Make(rows.size());
  size_t next_taken = 0;
  size_t next_missing = taken.size();
  for (size_t i = 0; i < rows.size(); ++i) {
    size_t& next = rows[i] == kNoRow ? next_missing : next_taken;
    places->data()[i] = next;
    ++next;
  }
  return {both.Finish(), places};
}

}  // namespace tammar::internal
