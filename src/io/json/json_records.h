// Reads the top-level objects of one byte range of a JSON file.
#pragma once

#include "io/json/json_tokenizer.h"

namespace tammar::internal {

inline constexpr std::string_view kJsonEncodingAdvice = "JSON must be saved as UTF-8";

enum class JsonFraming : uint8_t {
  kLines,    ///< No object spans lines, so the file can be split.
  kObjects,  ///< One object after another, laid out in any way.
  kArray,
};

struct JsonFile {
  TextFile text;
  JsonFraming framing = JsonFraming::kLines;
  /// After a byte-order mark.
  int64_t first_record = 0;
  /// Whether a malformed line is set aside. In other framings there is no telling where to go on.
  bool rejects = false;

  bool splits() const { return framing == JsonFraming::kLines && text.is_plain(); }
};

/// Records that were read together.
struct JsonBlock {
  std::vector<JsonToken> tokens;
  /// They point into `tokens`.
  std::vector<const JsonToken*> records;
  /// Holds the tokens' text.
  Owner text;
  /// The malformed lines that were left out.
  BadRows bad_rows;
};

bool SpansLines(const JsonToken& record);

/// `reader` and `file` must outlive it.
class JsonRecords {
 public:
  /// Unless the file splits, `range` must begin at its first record.
  JsonRecords(TextReader& reader, const JsonFile& file, TextRange range);

  /// Replaces `block` with the next records, which may be none. False at the end of the range.
  /// Throws a data error for malformed JSON and for a record that is no object, unless they are
  /// rejected.
  bool Next(JsonBlock& block);

 private:
  // What may come next.
  enum class Expect : uint8_t { kOpen, kFirst, kRecord, kComma, kNothing };

  size_t TakeRecord(size_t at, JsonBlock& block);
  size_t TakeLine(size_t at, JsonBlock& block);
  bool TakePunctuation(char c, int64_t offset);
  void CheckRecord(const JsonToken& record) const;
  void Finish();

  const JsonFile& file_;
  TextWindow window_;
  int64_t end_;
  Expect expect_;
  bool needs_text_ = true;
  bool is_done_ = false;
};

}  // namespace tammar::internal
