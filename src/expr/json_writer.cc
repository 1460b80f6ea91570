#include "expr/json_writer.h"

#include <charconv>
#include <cmath>
#include <limits>

#include "expr/nested.h"
#include "expr/unions.h"

namespace tammar::internal {
namespace {

// A decimal without room for whole digits is cast without the zero that JSON needs.
void AppendJsonWord(Text word, std::string& out) {
  const size_t sign = word.starts_with('-') ? 1 : 0;
  out += word.substr(0, sign);
  if (word[sign] == '.') out += '0';
  out += word.substr(sign);
}

}  // namespace

JsonWriter::JsonWriter(const Column& column, bool quotes_non_finite)
    : quotes_non_finite_(quotes_non_finite), values_(column) {
  const Type& type = column.type();
  if (ItemType(type)) {
    Lists lists = SplitLists(Column(column.Flat()));
    offsets_ = std::move(lists.offsets);
    form_ = IsMap(type) ? Form::kMap : Form::kList;
    if (IsMap(type)) AddMember({}, Cast(StructField(lists.items, 0), TypeId::kString));
    AddMember({}, IsMap(type) ? StructField(lists.items, 1) : lists.items);
  } else if (const std::optional<std::vector<Field>> fields = StructFields(type)) {
    const Column flat(column.Flat());
    const bool is_row = IsRow(type);
    form_ = is_row ? Form::kTuple : Form::kObject;
    for (size_t i = 0; i < fields->size(); ++i) {
      AddMember(is_row ? std::nullopt : std::optional<Text>((*fields)[i].name),
                StructField(flat, i));
    }
  } else if (const std::optional<std::vector<Field>> members = UnionMembers(type)) {
    form_ = Form::kUnion;
    tags_ = UnionTags(column);
    for (size_t i = 0; i < members->size(); ++i) {
      AddMember((*members)[i].name, UnionMember(column, i));
      labels_.back().erase(0, labels_.back().find('"'));
    }
  } else {
    PrepareScalars();
  }
}

JsonWriter::JsonWriter(std::span<const std::string> keys, Args columns, bool quotes_non_finite)
    : quotes_non_finite_(quotes_non_finite) {
  for (size_t i = 0; i < keys.size(); ++i) AddMember(keys[i], columns[i]);
}

void JsonWriter::PrepareScalars() {
  const Type type = values_->type();
  // As in DuckDB, a decimal that a double holds exactly is spelled as that double.
  const bool is_short_decimal =
      type.is(TypeId::kDecimal) && type.precision() <= std::numeric_limits<double>::digits10;
  Type held = TypeId::kString;
  if (type.is(TypeId::kJson)) {
    form_ = Form::kJson;
  } else if (type.is_float() || is_short_decimal) {
    form_ = Form::kReal;
    held = TypeId::kFloat64;
  } else if (type.is_integer() && type.layout() != Layout::kInt128) {
    form_ = Form::kInteger;
    held = TypeId::kInt64;
  } else {
    form_ = type.is_numeric() || type.is(TypeId::kBool) ? Form::kWord : Form::kString;
  }
  values_ = Cast(*values_, held);
}

void JsonWriter::AddMember(std::optional<Text> key, const Column& column) {
  std::string& label = labels_.emplace_back(members_.empty() ? "" : ",");
  if (key) {
    AppendJsonString(*key, label);
    label += ':';
  }
  members_.emplace_back(column, quotes_non_finite_);
}

void JsonWriter::Append(size_t row, std::string& out) {
  if (values_ && !values_->IsValid(row)) {
    out += "null";
    return;
  }
  const auto text = [&] { return values_->At<StringView>(row).view(); };
  switch (form_) {
    case Form::kInteger: {
      char digits[24];
      out.append(digits, std::to_chars(digits, std::end(digits), values_->At<int64_t>(row)).ptr);
      return;
    }
    case Form::kReal:
      AppendReal(values_->At<double>(row), out);
      return;
    case Form::kWord:
      AppendJsonWord(text(), out);
      return;
    case Form::kString:
      AppendJsonString(text(), out);
      return;
    case Form::kJson:
      document_.Parse(text()).AppendCompact(out);
      return;
    case Form::kList:
    case Form::kMap:
      AppendItems(row, out);
      return;
    case Form::kUnion:
      out += '{';
      out += labels_[tags_[row]];
      members_[tags_[row]].Append(row, out);
      out += '}';
      return;
    case Form::kObject:
    case Form::kTuple:
      out += form_ == Form::kObject ? '{' : '[';
      for (size_t i = 0; i < members_.size(); ++i) {
        out += labels_[i];
        members_[i].Append(row, out);
      }
      out += form_ == Form::kObject ? '}' : ']';
  }
}

void JsonWriter::AppendReal(double value, std::string& out) const {
  if (std::isfinite(value)) {
    AppendJsonReal(value, out);
    return;
  }
  if (std::isnan(value)) {
    out += quotes_non_finite_ ? R"("nan")" : "NaN";
  } else if (value > 0) {
    out += quotes_non_finite_ ? R"("inf")" : "Infinity";
  } else {
    out += quotes_non_finite_ ? R"("-inf")" : "-Infinity";
  }
}

void JsonWriter::AppendItems(size_t row, std::string& out) {
  const bool is_map = form_ == Form::kMap;
  out += is_map ? '{' : '[';
  for (int32_t i = offsets_[row]; i < offsets_[row + 1]; ++i) {
    if (i > offsets_[row]) out += ',';
    if (is_map) {
      members_.front().Append(i, out);
      out += ':';
    }
    members_.back().Append(i, out);
  }
  out += is_map ? '}' : ']';
}

Column FormatRows(const Type& type, size_t size, Args nulls_from, const RowFormatter& format) {
  const auto out = nulls_from.empty() ? Vector::Make(type, size) : MakeResult(type, nulls_from);
  std::string text;
  for (size_t row = 0; row < size; ++row) {
    text.clear();
    bool has_value = false;
    if (out->IsValid(row)) has_value = format(row, text);
    CheckTextSize(text.size());
    if (has_value) {
      StoreRow(*out, row, text);
    } else {
      StoreRow(*out, row, std::optional<Text>());
    }
  }
  return Column(out);
}

Column ToJson(const Column& column, bool quotes_non_finite) {
  JsonWriter writer(column, quotes_non_finite);
  return FormatRows(TypeId::kJson, column.size(), {&column, 1}, [&](size_t row, std::string& out) {
    writer.Append(row, out);
    return true;
  });
}

}  // namespace tammar::internal
