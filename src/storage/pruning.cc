#include "storage/pruning.h"

#include "io/parquet/pruning.h"

namespace tammar::internal::storage {

std::vector<int64_t> PartsThatMayMatch(const TableInfo& table,
                                       const std::vector<ExprPtr>& filters) {
  if (table.parts.empty()) return {};
  std::map<size_t, pq::Zones> known;
  const auto zones = [&](size_t column) -> const pq::Zones& {
    if (known.contains(column)) return known.at(column);
    std::vector<pq::ChunkStatistics> bounds;
    for (const Part& part : table.parts) bounds.push_back({part.mins[column], part.maxes[column]});
    return known.try_emplace(column, (*table.schema)[column].type, std::move(bounds)).first->second;
  };
  // Pruning needs row counts only to compare them with null counts, which a catalog does not have.
  const std::vector<uint8_t> may_match = pq::ZonesThatMayMatch(
      *table.schema, std::vector<size_t>(table.parts.size()), zones, Conjunction(filters));
  std::vector<int64_t> parts;
  for (int64_t part = 0; part < std::ssize(may_match); ++part) {
    if (may_match[part] != 0) parts.push_back(part);
  }
  return parts;
}

}  // namespace tammar::internal::storage
