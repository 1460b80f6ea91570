// The sorted rows that window functions are computed over.
#pragma once

#include "core/batch.h"

namespace tammar::internal {

/// Whole partitions, in sorted order. Many small ones are computed together.
struct Partitions {
  /// `partition` and `order` are the key columns, in comparable form.
  Partitions(Batch rows, std::span<const Column> partition, std::span<const Column> order);

  /// A row, the rows [begin, end) of its partition, and its peers: the rows that tie with it.
  struct Place {
    uint32_t row;
    uint32_t begin;
    uint32_t end;
    /// Indices into peer_starts: the row's group of peers, and the range of its partition's groups.
    uint32_t peers;
    uint32_t first_peers;
    uint32_t end_peers;
  };

  /// Calls visit(place) for every row, in order.
  template <class Visit>
  void ForEachRow(Visit visit) const {
    Place place{};
    for (size_t i = 1; i < starts.size(); ++i) {
      place.begin = starts[i - 1];
      place.end = starts[i];
      place.first_peers = place.end_peers;
      while (peer_starts[place.end_peers] < place.end) ++place.end_peers;
      for (; place.row < place.end; ++place.row) {
        place.peers += place.row == peer_starts[place.peers + 1] ? 1 : 0;
        visit(std::as_const(place));
      }
    }
  }

  Batch batch;
  /// The first row of each partition and of each group of peers. Both end with the row count.
  std::vector<uint32_t> starts;
  std::vector<uint32_t> peer_starts;
};

}  // namespace tammar::internal
