#pragma once

#include "io/parquet/hybrid_decoder.h"
#include "io/parquet/page_cursor.h"

namespace tammar::internal::pq {

/// Decodes the values of one leaf in one row group, a page at a time and front to back. A page has
/// a value only for each entry that is not null; the caller works out from the levels which.
class ChunkValues {
 public:
  /// A column in the making. Values from dictionary pages go to `codes` and others to `values`,
  /// each made when first needed.
  struct Output {
    /// Lets the caller mark nulls from slot `at` on. Slots start out valid.
    uint8_t* ValidityFrom(size_t at);

    size_t size;
    std::shared_ptr<Indices> codes;
    std::vector<std::pair<size_t, size_t>> coded_ranges;
    std::shared_ptr<Vector> values;
    Buffer validity;
  };
  /// Those of the current page, counted from its first entry.
  struct Levels {
    HybridDecoder repetitions;
    HybridDecoder definitions;
  };

  /// Null for a type or an encoding that it does not know. `leaf` outlives it.
  static std::unique_ptr<ChunkValues> Open(const OpenGroup& group, const FileColumn& leaf);
  ChunkValues(const FileColumn& leaf, std::unique_ptr<PageCursor> pages, const OpenGroup& group);

  /// The entries of the whole chunk, and the range of those in the current page.
  size_t entries() const { return chunk_entries_; }
  size_t page_first() const { return page_first_; }
  size_t page_end() const { return page_end_; }

  /// Loads the page that holds `entry`, which lies behind the current one, and no page between.
  Levels SeekPage(size_t entry);
  /// Fills `slots` slots of `out` from `at` on. The valid ones get `values`, which are counted from
  /// the page's first, and lie behind those of the call before.
  void Read(const Picks& values, size_t slots, size_t at, Output& out);
  /// It is a dictionary column if all its slots come from dictionary pages.
  Column Finish(Output out) const;

 private:
  void StartValues(PageEncoding encoding, Bytes bytes);
  void LoadDictionary();
  void ReadPlain(const Picks& values, Vector& out, size_t at);

  const FileColumn& leaf_;
  const Storage& storage_;
  std::unique_ptr<PageCursor> pages_;
  RunContext& run_;
  size_t chunk_entries_;
  MemoryMeter meter_;
  Reservation large_page_;
  std::optional<PageHeader> dictionary_page_;
  VectorPtr dictionary_;        // Gains a null entry with the first null slot.
  size_t dictionary_size_ = 0;  // Without that entry.

  // The current page. Its values come from `plain_` if that is set, else from `codes_`.
  size_t page_first_ = 0;
  size_t page_end_ = 0;
  std::optional<PlainDecoder> plain_;
  HybridDecoder codes_;
  bool checks_codes_ = true;
};

}  // namespace tammar::internal::pq
