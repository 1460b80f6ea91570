#include "storage/pruning.h"

#include "io/parquet/pruning.h"

namespace tammar::internal::storage {

std::vector<int64_t> FragmentsThatMayMatch(const TableInfo& table,
                                           const std::vector<ExprPtr>& filters) {
  if (table.fragments.empty()) return {};
  std::map<size_t, pq::Zones> known;
  const auto zones = [&](size_t column) -> const pq::Zones& {
    if (known.contains(column)) return known.at(column);
    std::vector<pq::ChunkStatistics> bounds;
    for (const TableFragment& fragment : table.fragments) {
      bounds.push_back({fragment.mins[column], fragment.maxes[column]});
    }
    return known.try_emplace(column, (*table.schema)[column].type, std::move(bounds)).first->second;
  };
  // Pruning needs row counts only to compare them with null counts, which a catalog does not have.
  const std::vector<uint8_t> may_match = pq::ZonesThatMayMatch(
      *table.schema, std::vector<size_t>(table.fragments.size()), zones, Conjunction(filters));
  std::vector<int64_t> fragments;
  for (int64_t fragment = 0; fragment < std::ssize(may_match); ++fragment) {
    if (may_match[fragment] != 0) fragments.push_back(fragment);
  }
  return fragments;
}

}  // namespace tammar::internal::storage
