#pragma once

#include "io/parquet/chunk_values.h"

namespace tammar::internal::pq {

/// Reads a leaf of a nested column with its levels, by whole rows and front to back.
class LeafReader {
 public:
  /// The levels of every entry of the selected rows, and a slot of `values` for each entry that
  /// stands for a value or a null of this leaf.
  struct Entries {
    std::vector<uint8_t> repetitions;
    std::vector<uint8_t> definitions;
    Column values;
  };

  /// `leaf` must outlive the reader, and its levels must be below 256.
  LeafReader(const FileColumn& leaf, std::unique_ptr<ChunkValues> values)
      : leaf_(leaf), values_(std::move(values)) {}

  /// As ColumnReader::Read. The result lasts until the next call.
  const Entries& Read(const Selection& rows);

 private:
  void SkipTo(size_t row);
  void Walk(size_t rows, bool keeps);
  bool NextBlock();
  size_t Keep(size_t end);
  void DecodeKept();

  const FileColumn& leaf_;
  std::unique_ptr<ChunkValues> values_;
  size_t next_row_ = 0;

  // Levels are unpacked a block at a time. A block lies within one page.
  ChunkValues::Levels levels_;
  Buffer repetitions_;
  Buffer definitions_;
  size_t block_end_ = 0;  // The position in the chunk of the entry after the block.
  size_t block_size_ = 0;
  size_t at_ = 0;          // The next entry of the block.
  size_t next_value_ = 0;  // The next value of the page.

  // What is selected of the current page, and not yet decoded: whether each slot has a value, and
  // the ranges of those values.
  std::vector<uint8_t> valid_;
  std::vector<std::pair<uint32_t, uint32_t>> value_ranges_;
  std::vector<Column> pages_;
  Entries kept_;
};

}  // namespace tammar::internal::pq
