#pragma once

#include "core/vector.h"
#include "io/parquet/bytes.h"

namespace tammar::internal::pq {

/// Parquet's physical types, other than INT96.
enum class Physical : uint8_t { kBit, kInt32, kInt64, kFloat, kDouble, kFixedBytes, kBytes };

/// How a file holds the values of a column that is not nested.
struct Storage {
  Type type;
  Physical physical;
  /// The size of a value in bytes. For kBytes it is the size of the length before each value.
  size_t width;
};

/// Reads values in the PLAIN encoding, other than bits. Throws a data error for one that lies past
/// the end of the bytes, for text that is not UTF-8, and for a decimal with too many digits.
class PlainDecoder {
 public:
  /// `storage` must outlive the decoder.
  PlainDecoder(const Storage& storage, Bytes bytes);

  /// Decodes the selected values into `out`, from position `at` on. `out` must have the storage's
  /// type, and is made to retain the memory that its strings point into. The positions must follow
  /// those of the previous call.
  void Read(const Selection& selection, Vector& out, size_t at);
  /// Decodes the first `count` values, without a copy if possible. It cannot be mixed with Read.
  std::shared_ptr<Vector> ReadAll(size_t count);

 private:
  void ReadFixed(const Selection& selection, void* out) const;
  void ReadStrings(const Selection& selection, StringView* out);

  const Storage* storage_;
  Bytes bytes_;
  bool checks_text_;
  size_t next_string_ = 0;
  size_t next_string_byte_ = 0;
};

}  // namespace tammar::internal::pq
