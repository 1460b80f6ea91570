// Reads the top-level values of one byte range of a JSON file.
#pragma once

#include "expr/json_document.h"
#include "io/text/bad_rows.h"
#include "io/text/text_window.h"

namespace tammar::internal {

/// Arrow's C data interface takes types of up to 64 levels.
inline constexpr int kMaxJsonDepth = 60;

inline constexpr std::string_view kJsonEncodingAdvice = "JSON must be saved as UTF-8";

enum class JsonFraming : uint8_t {
  kLines,    ///< No object spans lines, so the file can be split.
  kObjects,  ///< One object after another, laid out in any way.
  kArray,
};

struct JsonFile {
  TextFile text;
  JsonFraming framing = JsonFraming::kLines;
  /// The offset after the byte-order mark, if there is one.
  int64_t first_record = 0;
  /// Whether a malformed line is set aside. That works only for kLines: otherwise there is no
  /// telling where the next record begins.
  bool rejects = false;
  /// Whether each record must be an object, whose keys are the columns. Otherwise the record is the
  /// only column.
  bool has_objects = true;

  bool splits() const { return framing == JsonFraming::kLines && text.is_plain(); }
};

/// Records that were read together.
struct JsonBlock {
  std::vector<JsonValue> values;
  /// They point into `values`.
  std::vector<const JsonValue*> records;
  /// Holds the values' text.
  std::shared_ptr<TextBlock> text;
  /// Where that text begins, in memory and in the file.
  const char* begin = nullptr;
  int64_t offset = 0;
  /// The malformed lines that were left out.
  BadRows bad_rows;

  int64_t OffsetOf(const JsonValue& value) const { return offset + (value.text.data() - begin); }
};

bool SpansLines(const JsonValue& record);

/// `reader` and `file` must outlive it.
class JsonRecords {
 public:
  /// Unless the file splits, `range` must begin at its first record.
  JsonRecords(TextReader& reader, const JsonFile& file, TextRange range);

  /// Replaces `block` with the next records, which may be none. Returns false at the end of the
  /// range. Throws a data error for malformed JSON, and for a record that should be an object and
  /// is not, unless they are rejected.
  bool Next(JsonBlock& block);

 private:
  // What may come next.
  enum class Expect : uint8_t { kOpen, kFirst, kRecord, kComma, kNothing };

  size_t Parse(size_t at, size_t line_end, JsonBlock& block) const;
  void CheckRecord(const JsonValue& record, int64_t offset) const;
  size_t TakeRecord(size_t at, JsonBlock& block);
  size_t TakeLine(size_t at, JsonBlock& block);
  bool TakePunctuation(char c, int64_t offset);
  void Finish();

  const JsonFile& file_;
  TextWindow window_;
  int64_t end_;
  bool splits_;
  Expect expect_;
  bool needs_text_ = true;
  bool is_done_ = false;
};

}  // namespace tammar::internal
