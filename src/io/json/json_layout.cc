#include "io/json/json_layout.h"

#include <arrow/type.h>

namespace tammar::internal {
namespace {

// This recognises a file with an array on each line. It does not look past a long first array.
bool BeginsWithTwoArrays(TextWindow& window) {
  constexpr size_t kMaxBytes = size_t{64} << 10;
  while (window.text().size() < kMaxBytes && !window.is_last()) window.Extend();
  const std::string_view head = window.text().substr(0, kMaxBytes);
  std::vector<JsonValue> values;
  const JsonParseResult stop = ParseJson(head, {kMaxJsonDepth, false}, values);
  if (values.empty()) return false;
  const size_t next = head.find_first_not_of(" \t\r\n", stop.position);
  return next != std::string_view::npos && head[next] == '[';
}

// Returns the kind of the first record that is not null, in the first block that has records.
std::optional<JsonKind> FirstKindIn(const JsonFile& file) {
  TextReader reader(file.text);
  JsonRecords records(reader, file, {file.first_record});
  JsonBlock block;
  while (block.records.empty()) {
    if (!records.Next(block)) return std::nullopt;
  }
  const auto found = std::ranges::find_if_not(block.records, IsNull);
  return found == block.records.end() ? JsonKind::kNull : (*found)->kind;
}

}  // namespace

JsonFile DetectFraming(const TextFile& text, const JsonOptions& options) {
  const bool rejects = options.on_bad_rows == OnBadRows::kReject;
  TextReader reader(text);
  TextWindow window(reader, {0, 0});
  window.SkipByteOrderMark();
  JsonFile file{text, JsonFraming::kObjects, window.offset(), rejects,
                options.records.value_or(false)};
  const std::string_view head = window.text();
  window.CheckUtf8((rejects ? head.find_first_of("{[") : head.find_last_of("\r\n{[")) + 1,
                   kJsonEncodingAdvice);
  while (true) {
    window.Consume(std::ranges::find_if_not(window.text(), IsJsonSpace) - window.text().begin());
    if (!window.text().empty() || window.is_last()) break;
    window.Extend();
  }
  if (window.text().empty()) return file;
  const bool opens_array = window.text().starts_with('[');
  if (options.is_array == true && !opens_array) {
    FailAt(text, window.offset(), ": the file is no JSON array, which the option format asks for");
  }
  if (options.is_array.value_or(opens_array && !BeginsWithTwoArrays(window))) {
    file.framing = JsonFraming::kArray;
  }
  return file;
}

bool DetectRecords(const std::vector<TextFile>& files, const JsonOptions& options) {
  const bool has_many_columns = options.schema && options.schema->num_fields() != 1;
  if (options.records == false && has_many_columns) {
    Fail(Fault::kQuery, "without records, the schema of JSON must have one column");
  }
  if (options.maximum_depth == 0 && !options.schema) {
    if (options.records == true) Fail(Fault::kQuery, "records need a maximum_depth of at least 1");
    return false;
  }
  if (options.records || has_many_columns) return options.records.value_or(true);
  for (const TextFile& text : files) {
    const JsonFile file = DetectFraming(text, options);
    // The first line may be one of the bad ones.
    if (file.rejects && file.framing != JsonFraming::kArray) return true;
    if (const std::optional<JsonKind> kind = FirstKindIn(file)) return kind == JsonKind::kObject;
  }
  return true;
}

}  // namespace tammar::internal
