#include "ops/sort/row_compare.h"

#include "ops/common/column_access.h"

namespace tammar::internal {

int CompareRows(std::span<const Column> a, size_t i, std::span<const Column> b, size_t j,
                std::span<const SortOrder> orders) {
  for (size_t k = 0; k < orders.size(); ++k) {
    const int order = VisitLayout(a[k].type().layout(), [&]<class T>() {
      return CompareValues<T>(*a[k].vector(), a[k].Position(i), *b[k].vector(), b[k].Position(j),
                              orders[k]);
    });
    if (order != 0) return order;
  }
  return 0;
}

void FlagChanges(std::span<const Column> keys, size_t rows, uint8_t* changes) {
  if (rows == 0) return;
  std::memset(changes, 0, rows);
  changes[0] = 1;
  for (const Column& key : keys) {
    if (key.is_constant()) continue;
    VisitLayout(key.type().layout(), [&]<class T>() {
      if (key.vector()->validity() == nullptr) {
        WithValues<T>(key, [rows, changes](auto at) {
          for (size_t i = 1; i < rows; ++i) {
            // Comparing strings may miss the cache, so it is skipped if an earlier key has already
            // differed, or if both rows share a dictionary entry.
            if (std::is_same_v<T, StringView> && (changes[i] != 0 || &at(i) == &at(i - 1))) {
              continue;
            }
            changes[i] |= !SqlEqual(at(i), at(i - 1));
          }
        });
        return;
      }
      for (size_t i = 1; i < rows; ++i) {
        changes[i] |= key.IsValid(i) != key.IsValid(i - 1) ||
                      (key.IsValid(i) && !SqlEqual(key.At<T>(i), key.At<T>(i - 1)));
      }
    });
  }
}

}  // namespace tammar::internal
