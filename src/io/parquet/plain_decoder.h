#pragma once

#include "core/vector.h"
#include "io/parquet/bytes.h"

namespace tammar::internal::pq {

enum class Physical : uint8_t { kBit, kInt32, kInt64, kFloat, kDouble, kFixedBytes, kBytes };

/// How a file holds the values of a column that is not nested.
struct Storage {
  Type type;
  Physical physical;
  /// The bytes of a value; for kBytes, those of its length.
  size_t width;
};

/// Reads values in the PLAIN encoding, other than bits. Throws a data error for one that lies past
/// the end of the bytes, for text that is not UTF-8, and for a decimal with too many digits.
class PlainDecoder {
 public:
  /// `storage` must outlive the decoder.
  PlainDecoder(const Storage& storage, Bytes bytes);

  /// Fills `out`, of the storage's type, from position `at` on, and makes it retain what its
  /// strings point into. `picks` lie behind those of the call before.
  void Read(const Picks& picks, Vector& out, size_t at);
  /// The first `count` values, in place of any Read.
  std::shared_ptr<Vector> ReadAll(size_t count);

 private:
  void ReadFixed(const Picks& picks, void* out) const;
  void ReadStrings(const Picks& picks, StringView* out);

  const Storage* storage_;
  Bytes bytes_;
  bool checks_text_;
  size_t next_string_ = 0;
  size_t next_string_byte_ = 0;
};

}  // namespace tammar::internal::pq
