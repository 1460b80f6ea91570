#pragma once

#include "io/parquet/hybrid_decoder.h"
#include "io/parquet/page_cursor.h"

namespace tammar::internal::pq {

/// Decodes the values of one leaf in one row group, a page at a time and front to back. A page has
/// a value only for each entry that is not null; the caller works out from the levels which.
class ChunkValues {
 public:
  /// A column that is being decoded. Values from dictionary-encoded pages go to `codes` and others
  /// to `values`. Each is allocated when it is first needed.
  struct Output {
    /// Returns the validity bytes from slot `at` on, for the caller to clear those of nulls. All
    /// slots start out valid.
    uint8_t* ValidityFrom(size_t at);

    size_t size;
    std::shared_ptr<Indices> codes;
    /// The first slot and the length of each range that `codes` holds.
    std::vector<std::pair<size_t, size_t>> coded_ranges;
    std::shared_ptr<Vector> values;
    Buffer validity;
  };
  /// The levels of the current page. Their positions count from its first entry.
  struct Levels {
    HybridDecoder repetitions;
    HybridDecoder definitions;
  };

  /// Returns null for a type or an encoding that we cannot decode. `leaf` must outlive the result.
  static std::unique_ptr<ChunkValues> Open(const OpenGroup& group, const FileColumn& leaf);
  ChunkValues(const FileColumn& leaf, std::unique_ptr<PageCursor> pages, const OpenGroup& group);

  /// The number of entries in the chunk, and the range of those in the current page.
  size_t entries() const { return chunk_entries_; }
  size_t page_first() const { return page_first_; }
  size_t page_end() const { return page_end_; }

  /// Loads the page that holds `entry`, which must lie after the current page. The pages in between
  /// are neither read nor decompressed.
  Levels SeekPage(size_t entry);
  /// Fills `slots` slots of `out`, from `at` on. The valid slots get the selected `values`. Their
  /// positions count from the page's first value, and must follow those of the previous call.
  void Read(const Selection& values, size_t slots, size_t at, Output& out);
  /// Returns a dictionary column if all slots came from dictionary-encoded pages, and else a flat
  /// one.
  Column Finish(Output out) const;

 private:
  void StartValues(PageEncoding encoding, Bytes bytes);
  void LoadDictionary();
  void ReadPlain(const Selection& values, Vector& out, size_t at);

  const FileColumn& leaf_;
  const Storage& storage_;
  std::unique_ptr<PageCursor> pages_;
  RunContext& run_;
  size_t chunk_entries_;
  MemoryMeter meter_;
  Reservation large_page_;
  std::optional<PageHeader> dictionary_page_;
  VectorPtr dictionary_;        // Gains a null entry with the first null slot.
  size_t dictionary_size_ = 0;  // This does not count that entry.

  // The current page. Its values come from `plain_` if that is set, else from `codes_`.
  size_t page_first_ = 0;
  size_t page_end_ = 0;
  std::optional<PlainDecoder> plain_;
  HybridDecoder codes_;
  bool checks_codes_ = true;
};

}  // namespace tammar::internal::pq
