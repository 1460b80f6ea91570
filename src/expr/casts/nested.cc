#include "expr/nested.h"

#include "core/arrow_bridge.h"
#include "core/ascii.h"
#include "core/builder.h"
#include "expr/casts/casts.h"
#include "expr/list_access.h"
#include "expr/maps.h"
#include "expr/scanner.h"
#include "expr/unions.h"

namespace tammar::internal {
namespace {

std::string QuotedMember(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (c == '\'' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '\'';
}

// Returns each value's text as it appears inside a list or a struct, in quotes where it would be
// ambiguous.
std::vector<std::string> MemberTexts(const Column& column, bool quotes = true) {
  std::vector<std::string> members;
  if (const std::optional<std::vector<Field>> choices = UnionMembers(column.type())) {
    std::vector<std::vector<std::string>> by_tag;
    for (size_t i = 0; i < choices->size(); ++i)
      by_tag.push_back(MemberTexts(UnionMember(column, i)));
    for (const uint8_t tag : UnionTags(column)) members.push_back(by_tag[tag][members.size()]);
    return members;
  }
  const bool may_quote = quotes && !column.type().is(TypeId::kNested);
  const Column texts = Cast(column, TypeId::kString);
  for (size_t row = 0; row < texts.size(); ++row) {
    if (!texts.IsValid(row)) {
      members.emplace_back("NULL");
      continue;
    }
    const std::string_view text = texts.At<StringView>(row).view();
    const bool is_ambiguous = text.empty() || IsSpace(text.front()) || IsSpace(text.back()) ||
                              text.find_first_of("\"'\\(),:=[]{}") != std::string_view::npos ||
                              AsciiLower(text) == "null";
    members.push_back(is_ambiguous && may_quote ? QuotedMember(text) : std::string(text));
  }
  return members;
}

std::vector<std::string> ListTexts(const Column& column) {
  const auto [items, offsets] = SplitLists(column);
  const bool is_map = IsMap(column.type());
  // A list of JSON reads as a JSON array does.
  std::vector<std::string> members = is_map ? MemberTexts(StructField(items, 0))
                                            : MemberTexts(items, !items.type().is(TypeId::kJson));
  if (is_map) {
    const std::vector<std::string> values = MemberTexts(StructField(items, 1));
    for (size_t i = 0; i < members.size(); ++i) members[i] += "=" + values[i];
  }
  std::vector<std::string> texts;
  for (size_t row = 0; row < column.size(); ++row) {
    const std::span list(members.data() + offsets[row], members.data() + offsets[row + 1]);
    texts.push_back(Cat(is_map ? '{' : '[', JoinText(list), is_map ? '}' : ']'));
  }
  return texts;
}

std::vector<std::string> StructTexts(const Column& column, const std::vector<Field>& fields) {
  const bool is_row = IsRow(column.type());
  std::vector<std::string> texts(column.size(), is_row ? "(" : "{");
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::vector<std::string> members = MemberTexts(StructField(column, i));
    const std::string label = is_row ? "" : QuotedMember(fields[i].name) + ": ";
    for (size_t row = 0; row < texts.size(); ++row) {
      texts[row] += Cat(i == 0 ? "" : ", ", label, members[row]);
    }
  }
  for (std::string& text : texts) text += is_row ? (fields.size() == 1 ? ",)" : ")") : "}";
  return texts;
}

Column CastLists(const Column& column, const Type& to, CastMode mode) {
  // Packing drops any items that lie under a null, which must not raise errors.
  Lists lists = ListReader(column).Packed();
  const Type from_item = lists.items.type();
  lists.items = Cast(lists.items, *ItemType(to), mode);
  if (IsMap(to) && StructFields(from_item)->front() != StructFields(*ItemType(to))->front()) {
    return JoinMaps(to, lists, {&column, 1}, mode);
  }
  const std::optional<int32_t> size = ArraySize(to);
  if (!size || mode != CastMode::kTry) return JoinLists(to, lists, {&column, 1});
  const auto nulls = MakeResult(TypeId::kBool, {&column, 1});
  for (size_t row = 0; row < column.size(); ++row) {
    if (lists.offsets[row + 1] - lists.offsets[row] != *size) nulls->mutable_validity()[row] = 0;
  }
  return JoinLists(to, lists, std::array{Column(nulls)});
}

// Each field becomes an entry, with its name as the key.
Column StructToMap(const Column& column, const Type& to, CastMode mode) {
  const std::vector<Field> fields = *StructFields(column.type());
  const std::vector<Field> sides = *StructFields(*ItemType(to));
  ColumnBuilder names(TypeId::kString);
  ColumnBuilder values(sides[1].type);
  for (size_t i = 0; i < fields.size(); ++i) {
    names.Append(Value::String(fields[i].name).Repeat(1));
    values.Append(Cast(StructField(column, i), sides[1].type, mode));
  }
  std::vector<uint32_t> key_positions;
  std::vector<uint32_t> value_positions;
  std::vector<int32_t> offsets = {0};
  CheckItemCount(Int128{column.size()} * fields.size());
  for (size_t row = 0; row < column.size(); ++row) {
    for (size_t i = 0; column.IsValid(row) && i < fields.size(); ++i) {
      key_positions.push_back(i);
      value_positions.push_back(i * column.size() + row);
    }
    offsets.push_back(static_cast<int32_t>(key_positions.size()));
  }
  const std::array entries = {
      Cast(ItemsAt(Column(names.Finish()), key_positions), sides[0].type, mode),
      ItemsAt(Column(values.Finish()), value_positions)};
  return JoinMaps(to, {JoinStruct(*ItemType(to), entries, {}), std::move(offsets)}, {&column, 1},
                  mode);
}

}  // namespace

bool NestedCastExists(const Type& from, const Type& to) {
  if (from.is(TypeId::kString)) {
    if (const std::optional<Type> item = ItemType(to)) return CastExists(from, *item);
    const auto reads_text = [&](const Field& field) { return CastExists(from, field.type); };
    return StructFields(to) && std::ranges::all_of(*StructFields(to), reads_text);
  }
  if (ItemType(from) && ItemType(to)) {
    return IsMap(from) == IsMap(to) && CastExists(*ItemType(from), *ItemType(to));
  }
  if (StructFields(from) && !IsRow(from) && IsMap(to)) {
    const Type value = StructFields(*ItemType(to))->back().type;
    return std::ranges::all_of(*StructFields(from),
                               [&](const Field& field) { return CastExists(field.type, value); });
  }
  const auto have = StructFields(from);
  const auto want = StructFields(to);
  if (!have || !want) return false;
  const std::vector<std::optional<size_t>> sources = MatchFields(from, to);
  bool shares_a_field = have->empty() && !IsRow(to);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!sources[i]) continue;
    if (!CastExists((*have)[*sources[i]].type, (*want)[i].type)) return false;
    shares_a_field = true;
  }
  return shares_a_field;
}

Column CastNested(const Column& column, const Type& to, CastMode mode) {
  if (ItemType(column.type())) return CastLists(column, to, mode);
  const Column flat(column.Flat());
  if (IsMap(to)) return StructToMap(flat, to, mode);
  const std::vector<Field> have = *StructFields(column.type());
  const std::vector<Field> want = *StructFields(to);
  const std::vector<std::optional<size_t>> sources = MatchFields(column.type(), to);
  for (size_t i = 0; mode == CastMode::kLossless && i < have.size(); ++i) {
    if (std::ranges::count(sources, i) == 0) {
      Fail(Fault::kData, to, " has no field '", have[i].name, '\'');
    }
  }
  std::vector<Column> fields;
  for (size_t i = 0; i < want.size(); ++i) {
    fields.push_back(sources[i] ? Cast(StructField(flat, *sources[i]), want[i].type, mode)
                                : Column::Nulls(want[i].type, flat.size()));
  }
  return JoinStruct(to, fields, {&flat, 1});
}

Column NestedToText(const Column& column) {
  if (IsUnion(column.type())) return UnionToText(column);
  const auto fields = StructFields(column.type());
  if (!fields && !ItemType(column.type())) {
    return ImportArray(ArrowCast(ExportColumn(column), Type(TypeId::kString).ToArrow()));
  }
  const Column flat(column.Flat());
  const std::vector<std::string> texts = fields ? StructTexts(flat, *fields) : ListTexts(flat);
  auto out = MakeResult(TypeId::kString, {&flat, 1});
  for (size_t row = 0; row < texts.size(); ++row) StoreRow(*out, row, texts[row]);
  return Column(std::move(out));
}

}  // namespace tammar::internal
