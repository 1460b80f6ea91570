#include "expr/functions/nested/families.h"

namespace tammar::internal {

void AddLists(Registry& registry) {
  for (const auto add : {AddLambdas, AddListAggregates, AddListMaking, AddListSelection,
                         AddListReading, AddListSets, AddListSorting, AddSeries, AddVectors}) {
    add(registry);
  }
}

void AddRecords(Registry& registry) {
  AddStructs(registry);
  AddMaps(registry);
  AddUnions(registry);
}

}  // namespace tammar::internal
