#pragma once

#include "io/parquet/column_reader.h"

namespace tammar::internal::pq {

enum class PageEncoding : uint8_t { kPlain, kCodes, kRuns, kDeltas };

/// What a page's header says, and where the page lies.
struct PageHeader {
  enum class Kind : uint8_t { kDictionary, kDataV1, kDataV2 };

  Kind kind = Kind::kDictionary;
  PageEncoding encoding = PageEncoding::kPlain;
  /// Of a dictionary, its values. Of data, its entries: one a row, unless they are in lists.
  size_t count = 0;
  size_t header_offset = 0;
  size_t body_offset = 0;
  size_t end_offset = 0;
  /// For version 2, whose levels are never compressed.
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
  /// Null if the chunk has an encoding other than those above.
  static std::unique_ptr<PageCursor> Open(const OpenGroup& group, int leaf);
  /// Whether the footer shows that Open takes the chunk, and that its pages are small.
  static bool SeeksCheaply(const ParquetFile& file, int group, int leaf);
  /// About the size of a data page and the dictionary, as far as the footer tells.
  static size_t HeldBytes(const ParquetFile& file, int group, int leaf);
  virtual ~PageCursor() = default;

  /// Throws at the end of the chunk.
  virtual PageHeader Next() = 0;
  /// Reads, verifies and decompresses any page that Next has returned.
  virtual PageBody Load(const PageHeader& page) = 0;
};

/// Removes bytes that follow their length, of four bytes, and returns them.
inline Bytes TakePrefixed(Bytes& bytes) { return bytes.Take(Load<uint32_t>(bytes.Take(4).data)); }

}  // namespace tammar::internal::pq
