// The build side of a hash join, in memory.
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
  /// The column of `schema` that holds each key.
  std::vector<size_t> keys;

  std::vector<Type> key_types() const;
};

/// Holds the build side as one contiguous batch with an index. So a match is only a row number, and
/// no build column is copied until something reads it.
///
/// It is made in phases, each of which must be over before the next begins:
///
///   the constructor   one thread    allocates the columns
///   CopyChunk         any threads   copies the rows, and fills the key sets
///   PrepareIndex      one thread    allocates the index
///   IndexChunk        any threads   links the rows
///   PrepareSorting    one thread    makes the range index, if it pays
///   SortSomeChains    any threads   puts the chains in order
///
/// The last two are optional for a join without bounds. Afterwards the table is thread-safe.
class JoinTable {
 public:
  /// Flat batches that have the layout's schema, and the range of each key in them.
  struct Chunks {
    std::vector<Batch> batches;
    std::vector<KeyRange> ranges;

    void Add(Batch batch, const BuildLayout& layout);
    void Add(Chunks other);
  };

  /// `options` and `run` must outlive the table. Throws a resources error past 2^32 - 2 rows.
  JoinTable(BuildLayout layout, Chunks chunks, const JoinOptions& options, const RunContext& run);
  /// CopyChunk, IndexChunk and SortSomeChains each take on a share of their phase. They return
  /// false if none was left, though other threads may still be at work on theirs.
  bool CopyChunk();
  void PrepareIndex();
  bool IndexChunk();
  /// Sorting leaves the index as one thread would have made it, and orders its chains for the
  /// join's bounds.
  void PrepareSorting();
  bool SortSomeChains();

  /// Runs all phases on this thread, after casting the keys of `batches` to `key_types`.
  static std::shared_ptr<JoinTable> Build(BuildLayout layout, std::vector<Batch> batches,
                                          const std::vector<Type>& key_types,
                                          const JoinOptions& options, const RunContext& run);

  const BuildLayout& layout() const { return layout_; }
  const Batch& rows() const { return rows_; }
  const JoinIndex& index() const { return *index_; }
  /// The range index, or null if the join has no use for one.
  const RangeIndex* ranges() const { return ranges_.get(); }
  /// The runtime filter of a key that JoinOptions::runtime_filters lists, or null if its type has
  /// none.
  std::shared_ptr<const RuntimeFilter> filter(size_t key) const { return key_sets_[key]; }
  /// A flag for each row that has matched, or null unless the kind emits build rows last. Probes
  /// set the flags with atomic stores.
  uint8_t* matched() { return matched_.as<uint8_t>(); }

 private:
  void AllocateColumn(size_t column);
  void MakeKeySet(size_t key);

  BuildLayout layout_;
  const JoinOptions& options_;
  const RunContext& run_;
  Chunks chunks_;
  std::vector<size_t> offsets_;    // The first row of each chunk, and then the row count.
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

/// Estimates the memory that `batch` takes in a table, with its share of the indexes.
inline size_t TableBytes(const Batch& batch, std::span<const JoinBound> bounds = {}) {
  constexpr size_t kIndexBytesPerRow = 16;
  constexpr size_t kAxisBytesPerRow = 32;
  const size_t axes = std::min<size_t>(bounds.size(), 2);
  return batch.Bytes() + (kIndexBytesPerRow + kAxisBytesPerRow * axes) * batch.rows;
}

}  // namespace tammar::internal
