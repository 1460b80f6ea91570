#include "io/json/json_records.h"

namespace tammar::internal {
namespace {

// This bounds a block's memory, since each key takes a cell in every record, however few records
// have it.
constexpr size_t kMaxRecords = 4096;

}  // namespace

JsonRecords::JsonRecords(TextReader& reader, const JsonFile& file, TextRange range)
    : file_(file),
      window_(reader, {std::max(range.begin - 1, file.first_record), range.end}),
      end_(range.end),
      splits_(file.splits()),
      expect_(file.framing == JsonFraming::kArray ? Expect::kOpen : Expect::kRecord) {
  if (range.begin > file.first_record) {
    is_done_ = !window_.SkipLine();
    needs_text_ = false;
  }
}

bool JsonRecords::Next(JsonBlock& block) {
  if (is_done_) return false;
  if (needs_text_ && !window_.is_last()) window_.Extend();
  block.values.clear();
  block.bad_rows.clear();
  const bool rejects_lines = file_.rejects && file_.framing == JsonFraming::kLines;
  block.text = window_.block();
  const std::string_view text = window_.text();
  block.begin = text.data();
  block.offset = window_.offset();
  size_t at = 0;
  size_t records = 0;
  while (at < text.size() && records < kMaxRecords && !is_done_) {
    const int64_t offset = window_.offset() + static_cast<int64_t>(at);
    bool is_between_records = IsJsonSpace(text[at]);
    if (!is_between_records) is_between_records = TakePunctuation(text[at], offset);
    if (is_between_records) {
      // In a file that splits, a range ends only at the end of a line.
      is_done_ = offset + 1 >= end_ && (IsLineBreak(text[at]) || !splits_);
      ++at;
      continue;
    }
    const size_t end = rejects_lines ? TakeLine(at, block) : TakeRecord(at, block);
    if (end == 0) break;
    if (file_.framing == JsonFraming::kArray) expect_ = Expect::kComma;
    at = end;
    ++records;
    is_done_ = !splits_ && offset >= end_;
  }
  if (!rejects_lines) window_.CheckUtf8(at, kJsonEncodingAdvice);
  window_.Consume(at);
  needs_text_ = records < kMaxRecords;
  if (!is_done_ && window_.is_last() && window_.text().empty()) Finish();
  block.records.clear();
  for (size_t i = 0; i < block.values.size(); i += block.values[i].count) {
    block.records.push_back(&block.values[i]);
  }
  return true;
}

// This and the next two methods return where the text that they took ends, or 0 if they need more
// text. The record must end by `line_end`, unless that is npos.
size_t JsonRecords::Parse(size_t at, size_t line_end, JsonBlock& block) const {
  const bool is_line = line_end != std::string_view::npos;
  const std::string_view text = window_.text().substr(0, line_end).substr(at);
  const size_t record = block.values.size();
  const JsonParseResult stop = ParseJson(text, {kMaxJsonDepth, false}, block.values);
  if (stop.needs_more_input && !is_line && !window_.is_last()) {
    block.values.resize(record);
    return 0;
  }
  const int64_t offset = window_.offset() + static_cast<int64_t>(at);
  if (stop.reason == JsonParseResult::Reason::kEndOfValue) {
    CheckRecord(block.values[record], offset);
    return at + stop.position;
  }
  const int64_t place = offset + static_cast<int64_t>(stop.position);
  if (stop.reason == JsonParseResult::Reason::kTooDeep) {
    Fail(Fault::kResources, DescribeLine(file_.text, place),
         ": the JSON is nested deeper than the limit of ", kMaxJsonDepth, " levels");
  }
  const std::string_view rest = text.substr(stop.position);
  const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
  const std::string found = line.empty() ? "a line break" : Excerpt(line);
  throw TextFault{place, Cat(": invalid JSON: expected ", stop.expected, " but found ",
                             rest.empty() && !is_line ? "the end of the file" : found)};
}

size_t JsonRecords::TakeRecord(size_t at, JsonBlock& block) {
  try {
    return Parse(at, std::string_view::npos, block);
  } catch (const TextFault& fault) {
    fault.Report(file_.text);
  }
}

// Takes all records of a line, or none.
size_t JsonRecords::TakeLine(size_t at, JsonBlock& block) {
  const std::string_view rest = window_.text().substr(at);
  const std::string_view line(rest.begin(), std::ranges::find_if(rest, IsLineBreak));
  if (line.size() == rest.size() && !window_.is_last()) return 0;
  const size_t end = at + line.size();
  const size_t before = block.values.size();
  const int64_t offset = window_.offset() + static_cast<int64_t>(at);
  try {
    if (ValidUtf8Prefix(line) < line.size()) {
      throw TextFault{offset, window_.DescribeBadBytes(kJsonEncodingAdvice)};
    }
    while (at < end) {
      at = Parse(at, end, block);
      while (at < end && IsJsonSpace(window_.text()[at])) ++at;
    }
  } catch (const TextFault& fault) {
    block.values.resize(before);
    block.bad_rows.push_back({offset, fault.what(), std::string(line)});
  }
  return end;
}

// Consumes a bracket or a comma of the top-level array. Returns false if a record has to begin at
// `c`.
bool JsonRecords::TakePunctuation(char c, int64_t offset) {
  if (expect_ == Expect::kOpen) {
    expect_ = Expect::kFirst;
  } else if (c == ']' && (expect_ == Expect::kFirst || expect_ == Expect::kComma)) {
    expect_ = Expect::kNothing;
  } else if (c == ',' && expect_ == Expect::kComma) {
    expect_ = Expect::kRecord;
  } else if (expect_ == Expect::kComma) {
    FailAt(file_.text, offset, ": invalid JSON: expected ',' or ']' after a record");
  } else if (expect_ == Expect::kNothing) {
    FailAt(file_.text, offset, ": invalid JSON: text follows the top-level array");
  } else {
    return false;
  }
  return true;
}

void JsonRecords::CheckRecord(const JsonValue& record, int64_t offset) const {
  if (file_.has_objects && !record.is_object()) {
    throw TextFault{offset, Cat(": a record must be a JSON object, not ", Excerpt(record.text))};
  }
  if (splits_ && SpansLines(record)) {
    throw TextFault{
        offset, ": the object spans several lines, in a file that starts with one object a line"};
  }
}

void JsonRecords::Finish() {
  is_done_ = true;
  if (file_.framing == JsonFraming::kArray && expect_ != Expect::kNothing) {
    FailAt(file_.text, window_.offset(), ": invalid JSON: the file ends before the array's ']'");
  }
}

bool SpansLines(const JsonValue& record) {
  return record.text.find('\n') != std::string_view::npos ||
         record.text.find('\r') != std::string_view::npos;
}

}  // namespace tammar::internal
