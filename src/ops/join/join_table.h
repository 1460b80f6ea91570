#pragma once

#include <atomic>
#include <optional>

#include "core/batch.h"
#include "ops/join/join.h"
#include "ops/join/range_index.h"

namespace tammar::internal {

/// What a join keeps of its build side: the columns that it emits or tests, and the keys.
struct BuildLayout {
  SchemaPtr schema;
  std::vector<size_t> keys;

  std::vector<Type> key_types() const;
};

/// The build side of a join, as one contiguous batch with an index, so that a match is only a row
/// number and no build column is copied until something reads it.
///
/// It is made in four phases, each over before the next begins: the constructor, CopyChunk,
/// PrepareIndex, IndexChunk. Any number of threads may share the work of the second and fourth.
/// After that it is thread-safe.
class JoinTable {
 public:
  /// Flat batches that have the layout's schema, and the range of each key in them.
  struct Chunks {
    std::vector<Batch> batches;
    std::vector<KeyRange> ranges;

    void Add(Batch batch, const BuildLayout& layout);
    void Add(Chunks other);
  };

  /// `options` and `run` outlive the table. Throws a resources error past 2^32 - 2 rows.
  JoinTable(BuildLayout layout, Chunks chunks, const JoinOptions& options, const RunContext& run);
  /// These two return false, having done nothing, when no chunk is left to begin.
  bool CopyChunk();
  void PrepareIndex();
  bool IndexChunk();
  /// Two more phases, of which threads may share the second. They leave the index as one thread
  /// would have made it, and sort its chains for the join's bounds. Without bounds they are
  /// optional.
  void PrepareSorting();
  bool SortSomeChains();

  /// All phases on this thread, with the keys of `batches` cast to `key_types` first.
  static std::shared_ptr<JoinTable> Build(BuildLayout layout, std::vector<Batch> batches,
                                          const std::vector<Type>& key_types,
                                          const JoinOptions& options, const RunContext& run);

  const BuildLayout& layout() const { return layout_; }
  const Batch& rows() const { return rows_; }
  const JoinIndex& index() const { return *index_; }
  /// Null if the join has no use for one.
  const RangeIndex* ranges() const { return ranges_.get(); }
  /// Of a key that JoinOptions::runtime_filters lists; null if its type has none.
  std::shared_ptr<const RuntimeFilter> filter(size_t key) const { return key_sets_[key]; }
  /// A byte a row, for kinds that emit build rows at the end. Probes set it with atomic stores.
  uint8_t* matched() { return matched_.as<uint8_t>(); }

 private:
  void AllocateColumn(size_t column);
  void MakeKeySet(size_t key);

  BuildLayout layout_;
  const JoinOptions& options_;
  const RunContext& run_;
  Chunks chunks_;
  std::vector<size_t> offsets_;    // Of each chunk's first row, and of the end.
  std::vector<StringHeap> heaps_;  // By chunk.
  std::atomic<size_t> next_to_copy_ = 0;
  std::atomic<size_t> next_to_index_ = 0;
  std::atomic<size_t> next_to_sort_ = 0;
  std::vector<std::shared_ptr<Vector>> columns_;
  std::vector<std::shared_ptr<KeySet>> key_sets_;
  std::shared_ptr<KeyBitmap> index_bitmap_;
  Batch rows_;
  std::optional<JoinIndex> index_;
  std::unique_ptr<RangeIndex> ranges_;
  Buffer matched_;
};

/// What a table of `batch` would take, with its index.
inline size_t TableBytes(const Batch& batch, std::span<const JoinBound> bounds = {}) {
  return batch.Bytes() + (16 + 32 * std::min<size_t>(bounds.size(), 2)) * batch.rows;
}

}  // namespace tammar::internal
