#include "io/json/json_survey.h"

#include <bitset>

#include "expr/time_parser.h"
#include "io/parallel.h"
#include "io/text/text_table.h"

namespace tammar::internal {
namespace {

// Divides values into classes, such that any type and spelling that inference may choose accepts
// either all values of a class or none. One value of each class then leads to a type that accepts
// them all.
class ValueClassifier {
 public:
  // The first classes are the values of JsonKind. That of strings is for those that can only be
  // text.
  static constexpr uint32_t kText = static_cast<uint32_t>(JsonKind::kString);

  explicit ValueClassifier(const FormatHints& hints) {
    for (const std::string& format : {hints.date_format, hints.timestamp_format}) {
      if (!format.empty()) formats_.emplace_back(format);
    }
  }

  StringHeap& heap() { return heap_; }

  uint32_t ClassOf(const JsonValue& value) {
    if (value.kind == JsonKind::kNumber) return kFirstNumberClass + ClassOfNumber(value.text);
    if (!value.is_string()) return static_cast<uint32_t>(value.kind);
    const std::string_view text = value.Content(heap_);
    uint32_t bits = ClassOfMoment(ParseDateTime(text));
    for (const TimeFormat& format : formats_) {
      bits = (bits << kMomentBits) | ClassOfMoment(ParseDateTime(text, format));
    }
    return bits == 0 ? kText : kFirstMomentClass + bits;
  }

 private:
  static constexpr uint32_t kFirstNumberClass = 8;
  static constexpr uint32_t kFirstMomentClass = 1 << 20;
  static constexpr int kMomentBits = 8;

  static uint32_t Bits(std::initializer_list<bool> flags) {
    uint32_t bits = 0;
    for (const bool flag : flags) bits = (bits << 1) | (flag ? 1 : 0);
    return bits;
  }

  // A decimal's type depends on the digits on both sides of the point.
  static uint32_t ClassOfNumber(std::string_view text) {
    if (ShortNumber number; number.Parse(text, '.')) return number.scale;
    constexpr int kCountBits = 6;
    constexpr size_t kManyDigits = (1 << kCountBits) - 1;
    const Numeral numeral = ParseNumeral(text, {}).value_or(Numeral{});
    const bool is_double = ParseDouble(text, {}).has_value();
    const uint32_t traits = Bits({true, numeral.exponent.has_value(), is_double,
                                  is_double || ParseDouble(text, {.rounds = true}),
                                  numeral.is_whole() && FromChars<int64_t>(text)});
    return (traits << 2 * kCountBits) |
           (std::min(numeral.whole.size(), kManyDigits) << kCountBits) |
           std::min(numeral.fraction.size(), kManyDigits);
  }

  // Returns 0 for what is no date or time.
  static uint32_t ClassOfMoment(const std::optional<ParsedDateTime>& moment) {
    if (!moment) return 0;
    const Int128 nanos = moment->Nanos();
    return Bits({true, moment->is_loose || moment->is_truncated, !moment->zone.empty(),
                 moment->days.has_value(), moment->nanos.has_value(), moment->has_time_zone(),
                 moment->nanos.value_or(0) % 1000 != 0, nanos != static_cast<int64_t>(nanos)});
  }

  std::vector<TimeFormat> formats_;
  StringHeap heap_;
};

// The classes and keys that have been seen at one path in the records.
class PathSummary {
 public:
  // Records `value`, and returns whether it shows anything new.
  bool Note(const JsonValue& value, ValueClassifier& classifier) {
    if (is_text_) return false;
    const uint32_t value_class = classifier.ClassOf(value);
    is_text_ = value_class == ValueClassifier::kText;
    bool is_new = Add(value_class);
    if (value.kind == JsonKind::kArray) {
      if (!elements_) elements_ = std::make_unique<PathSummary>();
      for (const JsonValue* at = value.first(); at != value.next(); at = at->next()) {
        is_new |= elements_->Note(*at, classifier);
      }
    } else if (value.kind == JsonKind::kObject) {
      size_t field = 0;
      // Past the limit, the object is text whatever it holds.
      for (const JsonValue* key = value.first();
           key != value.next() && fields_.size() <= kMaxJsonKeys; key = key[1].next()) {
        field = FindOrAdd(key->Content(classifier.heap()), field);
        is_new |= fields_[field].Note(key[1], classifier);
        ++field;
      }
    }
    return is_new;
  }

 private:
  // Returns false if the class has been seen before.
  bool Add(uint32_t value_class) {
    if (value_class < common_classes_.size()) {
      const bool is_new = !common_classes_[value_class];
      common_classes_[value_class] = true;
      return is_new;
    }
    if (std::ranges::find(other_classes_, value_class) != other_classes_.end()) return false;
    other_classes_.push_back(value_class);
    return true;
  }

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
  bool is_text_ = false;  // Once the path is text, no further value can change its type.
  std::bitset<64> common_classes_;
  std::vector<uint32_t> other_classes_;
  std::vector<PathSummary> fields_;
  std::map<std::string, size_t, std::less<>> field_by_key_;
  std::unique_ptr<PathSummary> elements_;
};

}  // namespace

JsonSurvey::JsonSurvey(const std::vector<JsonFile>& files, const JsonOptions& options) {
  int64_t bytes = 0;
  for (const JsonFile& file : files) bytes += file.text.stored.size;
  TextItems ranges(SurveyStride(bytes));
  for (const JsonFile& file : files) {
    ranges.Add(file.text, file.first_record, file.splits() && options.sample_size == kAllRows);
  }
  findings_.resize(ranges.size());
  ForEachOnCores(ranges.size(), [&](size_t i) {
    findings_[i] = Search(files[ranges[i].file], ranges[i].range, options);
  });
}

JsonSurvey::Findings JsonSurvey::Search(const JsonFile& file, TextRange range,
                                        const JsonOptions& options) {
  Findings findings;
  const auto keep = [&](JsonValue value) {
    const size_t size = value.kind < JsonKind::kArray ? value.text.size() : 0;
    char* const text = findings.text.Allocate(size + 1);
    value.text = {text, value.text.copy(text, size)};
    findings.values.push_back(value);
  };
  PathSummary seen;
  ValueClassifier classifier(HintsFor(options));
  TextReader reader(file.text);
  try {
    JsonRecords records(reader, file, range);
    JsonBlock block;
    for (size_t count = 0; count < options.sample_size && records.Next(block);) {
      InterruptScope::Check();
      for (const JsonValue* record : block.records) {
        const bool is_new = seen.Note(*record, classifier);
        if (is_new) std::for_each(record, record->next(), keep);
      }
      classifier.heap() = {};
      count += block.records.size();
    }
  } catch (const Error& error) {
    if (error.fault() != Fault::kData) throw;
  }
  return findings;
}

JsonValues JsonSurvey::records() const {
  JsonValues records;
  for (const Findings& findings : findings_) {
    for (size_t i = 0; i < findings.values.size(); i += findings.values[i].count) {
      records.push_back(&findings.values[i]);
    }
  }
  return records;
}

}  // namespace tammar::internal
