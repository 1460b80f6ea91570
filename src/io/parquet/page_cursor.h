// Finds, verifies and decompresses the pages of a column chunk.
#pragma once

#include "io/parquet/column_reader.h"

namespace tammar::internal::pq {

/// The encodings that we decode: PLAIN, dictionary codes, RLE booleans and DELTA_BINARY_PACKED.
enum class PageEncoding : uint8_t { kPlain, kCodes, kRuns, kDeltas };

/// What a page's header says, and where the page lies.
struct PageHeader {
  enum class Kind : uint8_t { kDictionary, kDataV1, kDataV2 };

  Kind kind = Kind::kDictionary;
  PageEncoding encoding = PageEncoding::kPlain;
  /// The values of a dictionary page, or the entries of a data page. Outside lists an entry is a
  /// row.
  size_t count = 0;
  size_t header_offset = 0;
  size_t body_offset = 0;
  size_t end_offset = 0;
  /// The sizes of the levels in a page of version 2, where they are never compressed.
  size_t repetition_bytes = 0;
  size_t definition_bytes = 0;
  bool is_compressed = true;
  /// The CRC-32 of the body as it is stored, if the writer gave one.
  std::optional<uint32_t> checksum;
};

struct PageBody {
  /// The runs of each kind of level; empty if the leaf has only level 0.
  Bytes repetitions;
  Bytes definitions;
  Bytes values;
};

/// Walks the page headers of one leaf in one row group, and reads a page's body only on
/// demand. Throws for damaged pages.
class PageCursor {
 public:
  /// Returns null if the chunk has an encoding that PageEncoding lacks.
  static std::unique_ptr<PageCursor> Open(const OpenGroup& group, int leaf);
  /// Whether the footer shows that Open accepts the chunk, and that its pages are small enough to
  /// start in the middle.
  static bool SeeksCheaply(const ParquetFile& file, int group, int leaf);
  /// Estimates the memory that a reader of the chunk holds: one data page and the dictionary.
  static size_t HeldBytes(const ParquetFile& file, int group, int leaf);
  virtual ~PageCursor() = default;

  /// Parses the next header. Throws at the end of the chunk.
  virtual PageHeader Next() = 0;
  /// Reads, verifies and decompresses any page that Next has returned.
  virtual PageBody Load(const PageHeader& page) = 0;
};

/// Removes a four-byte length and that many further bytes from `bytes`, and returns the latter.
inline Bytes TakePrefixed(Bytes& bytes) {
  const auto size = Load<uint32_t>(bytes.Take(sizeof(uint32_t)).data);
  return bytes.Take(size);
}

}  // namespace tammar::internal::pq
