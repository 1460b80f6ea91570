#include "io/json/json_survey.h"

#include <bitset>

#include "io/parallel.h"
#include "io/text/text_table.h"

namespace tammar::internal {
namespace {

enum class NumberSort : uint8_t { kShortWhole, kLongWhole, kHugeWhole, kDouble, kLongFraction };

NumberSort SortOfNumber(std::string_view text) {
  const bool is_whole = std::ranges::all_of(text, [](char c) { return IsDigit(c) || c == '-'; });
  if (text.size() <= ShortNumber::kMaxDigits || ParseDouble(text, {})) {
    return is_whole ? NumberSort::kShortWhole : NumberSort::kDouble;
  }
  if (!is_whole) return NumberSort::kLongFraction;
  const std::optional<Int128> whole = ParseExact(text, 0, {});
  return whole && *whole >= INT64_MIN && *whole <= INT64_MAX ? NumberSort::kLongWhole
                                                             : NumberSort::kHugeWhole;
}

// Values of one sort have, as a rule, one type. The kinds come first, then the sorts of numbers,
// then two sorts for each size of a string that begins with a digit.
constexpr size_t kFirstNumberSort = static_cast<size_t>(JsonKind::kObject) + 1;
constexpr size_t kFirstStringSort =
    kFirstNumberSort + static_cast<size_t>(NumberSort::kLongFraction) + 1;
constexpr size_t kLongestSorted = 40;
constexpr size_t kSorts = kFirstStringSort + (2 * (kLongestSorted + 1));

size_t SortOf(const JsonToken& value) {
  const std::string_view text = value.text;
  if (value.kind == JsonKind::kNumber) {
    return kFirstNumberSort + static_cast<size_t>(SortOfNumber(text));
  }
  if (value.kind != JsonKind::kString || text.empty() || !IsDigit(text[0])) {
    return static_cast<size_t>(value.kind);
  }
  // It may be a date or a time, which have a dash or a colon in this place.
  const bool is_marked = text.size() > 4 && (text[4] == '-' || text[2] == ':');
  return kFirstStringSort + (2 * std::min(text.size(), kLongestSorted)) + (is_marked ? 1 : 0);
}

// What has been seen at one place in the records.
class Place {
 public:
  // Whether `value` shows anything new.
  bool Note(const JsonToken& value) {
    const size_t sort = SortOf(value);
    bool is_new = !sorts_[sort];
    sorts_[sort] = true;
    if (value.kind == JsonKind::kArray) {
      if (!elements_) elements_ = std::make_unique<Place>();
      for (const JsonToken* at = value.first(); at != value.next(); at = at->next()) {
        is_new |= elements_->Note(*at);
      }
    } else if (value.kind == JsonKind::kObject) {
      size_t field = 0;
      // Past the limit, the object is text whatever it holds.
      for (const JsonToken* key = value.first();
           key != value.next() && fields_.size() <= kMaxJsonKeys; key = key[1].next()) {
        field = FindOrAdd(key->text, field);
        is_new |= fields_[field++].Note(key[1]);
      }
    }
    return is_new;
  }

 private:
  size_t FindOrAdd(std::string_view key, size_t likely) {
    if (likely < fields_.size() && fields_[likely].key_ == key) return likely;
    if (const auto found = field_by_key_.find(key); found != field_by_key_.end()) {
      return found->second;
    }
    field_by_key_.emplace(key, fields_.size());
    fields_.emplace_back().key_ = key;
    return fields_.size() - 1;
  }

  std::string key_;
  std::bitset<kSorts> sorts_;
  std::vector<Place> fields_;
  std::map<std::string, size_t, std::less<>> field_by_key_;
  std::unique_ptr<Place> elements_;
};

}  // namespace

JsonSurvey::JsonSurvey(const std::vector<JsonFile>& files) {
  // Each piece keeps its own finds, so there are few.
  constexpr int64_t kLeastBytes = int64_t{4} << 20;
  constexpr int64_t kMostPieces = 256;
  int64_t bytes = 0;
  for (const JsonFile& file : files) bytes += file.text.stored.size;
  TextItems pieces(std::max(kLeastBytes, bytes / kMostPieces));
  for (const JsonFile& file : files) pieces.Add(file.text, file.first_record, file.splits());
  finds_.resize(pieces.size());
  ForEachOnCores(pieces.size(),
                 [&](size_t i) { finds_[i] = Search(files[pieces[i].file], pieces[i].range); });
}

JsonSurvey::Finds JsonSurvey::Search(const JsonFile& file, TextRange range) {
  Finds finds;
  const auto keep = [&](JsonToken token) {
    const size_t size = token.kind < JsonKind::kArray ? token.text.size() : 0;
    char* const text = finds.text.Allocate(size + 1);
    token.text = {text, token.text.copy(text, size)};
    finds.tokens.push_back(token);
  };
  Place seen;
  TextReader reader(file.text);
  try {
    JsonRecords records(reader, file, range);
    for (JsonBlock block; records.Next(block);) {
      InterruptScope::Check();
      for (const JsonToken* record : block.records) {
        if (seen.Note(*record)) std::for_each(record, record->next(), keep);
      }
    }
  } catch (const Error& error) {
    if (error.fault() != Fault::kData) throw;
  }
  return finds;
}

JsonValues JsonSurvey::records() const {
  JsonValues records;
  for (const Finds& finds : finds_) {
    for (size_t i = 0; i < finds.tokens.size(); i += finds.tokens[i].tokens) {
      records.push_back(&finds.tokens[i]);
    }
  }
  return records;
}

}  // namespace tammar::internal
