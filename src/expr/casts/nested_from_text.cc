// Reads lists, structs and maps from the text that they are shown as. Each level is split into the
// texts of its members, and those are then cast together.
#include <map>

#include "core/ascii.h"
#include "expr/casts/casts.h"
#include "expr/list_access.h"
#include "expr/maps.h"
#include "expr/scanner.h"

namespace tammar::internal {
namespace {

using Member = std::optional<std::string>;

// Reads the members between one pair of brackets. After a fault, it takes nothing more.
class MemberReader {
 public:
  explicit MemberReader(Text text) : rest_(text) {}

  // Takes `symbol` if it comes next, after any spaces.
  bool Take(char symbol) {
    SkipBlanks();
    if (has_failed_ || !rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  bool IsFinished() {
    SkipBlanks();
    return !has_failed_ && rest_.empty();
  }

  // The text up to one of `ends`, without its quotes; nothing for a bare NULL. With `nests`, what
  // stands in brackets stays as it is, for the next level to read.
  Member Next(Text ends, bool nests = true) {
    SkipBlanks();
    std::string value;
    std::string closers;
    size_t trimmed_size = 0;  // The size without the bare spaces at the end.
    bool is_bare = true;
    while (!rest_.empty() && !(closers.empty() && ends.find(rest_[0]) != Text::npos)) {
      const char next = rest_[0];
      if (IsQuote(next)) {
        is_bare = false;
        TakeQuoted(value, !closers.empty());
      } else if (next == '\\' && rest_.size() > 1 && IsQuote(rest_[1])) {
        value += closers.empty() ? rest_.substr(1, 1) : rest_.substr(0, 2);
        rest_.remove_prefix(2);
      } else {
        if (nests) TrackBracket(next, closers);
        value += next;
        rest_.remove_prefix(1);
      }
      if (!IsSpace(next)) trimmed_size = value.size();
    }
    has_failed_ |= rest_.empty();
    value.resize(trimmed_size);
    const bool is_null = is_bare && value.size() == 4 && AsciiLower(value) == "null";
    return is_null ? Member() : std::move(value);
  }

 private:
  static bool IsQuote(char c) { return c == '\'' || c == '"'; }

  static void TrackBracket(char c, std::string& closers) {
    if (const size_t kind = Text("([{").find(c); kind != Text::npos) {
      closers += Text(")]}")[kind];
    } else if (closers.ends_with(c)) {
      closers.pop_back();
    }
  }

  void SkipBlanks() {
    while (!rest_.empty() && IsSpace(rest_[0])) rest_.remove_prefix(1);
  }

  void TakeQuoted(std::string& value, bool is_verbatim) {
    size_t end = 1;
    for (; end < rest_.size() && rest_[end] != rest_[0]; ++end) {
      if (rest_[end] == '\\' && end + 1 < rest_.size()) ++end;
      if (!is_verbatim) value += rest_[end];
    }
    const Text quoted = rest_.substr(0, end + 1);
    if (is_verbatim) value += quoted;
    rest_.remove_prefix(quoted.size());
  }

  Text rest_;
  bool has_failed_ = false;
};

// Calls `read` for each member up to `closer`. It says whether the member was well formed.
bool ReadMembers(MemberReader& reader, char closer, const std::function<bool()>& read) {
  if (reader.Take(closer)) return reader.IsFinished();
  do {
    if (!read()) return false;
  } while (reader.Take(','));
  return reader.Take(closer) && reader.IsFinished();
}

Column CastMembers(const std::vector<Member>& members, const Type& to, CastMode mode) {
  auto texts = Vector::Make(TypeId::kString, members.size());
  for (size_t i = 0; i < members.size(); ++i) StoreRow(*texts, i, members[i]);
  return Cast(Column(std::move(texts)), to, mode);
}

Column TextToLists(const Column& column, const Type& to, CastMode mode) {
  const bool is_map = IsMap(to);
  const std::optional<int32_t> size = ArraySize(to);
  const auto nulls = MakeResult(TypeId::kBool, {&column, 1});
  std::vector<Member> keys;
  std::vector<Member> items;
  Lists lists{{}, {0}};
  for (size_t row = 0; row < column.size(); ++row) {
    MemberReader reader(column.IsValid(row) ? column.At<StringView>(row).view() : "");
    const auto read = [&] {
      if (is_map) {
        keys.push_back(reader.Next("="));
        if (!keys.back()) return false;
        if (!reader.Take('=')) return false;
      }
      items.push_back(reader.Next(is_map ? ",}" : ",]"));
      return true;
    };
    const bool is_read =
        reader.Take(is_map ? '{' : '[') && ReadMembers(reader, is_map ? '}' : ']', read);
    if (!is_read || (size && std::ssize(items) - lists.offsets.back() != *size)) {
      nulls->mutable_validity()[row] = 0;
      items.resize(lists.offsets.back());
      if (is_map) keys.resize(items.size());
    }
    CheckItemCount(items.size());
    lists.offsets.push_back(static_cast<int32_t>(items.size()));
  }
  const std::array nulls_from = {Column(nulls)};
  const Type item = *ItemType(to);
  if (!is_map) {
    lists.items = CastMembers(items, item, mode);
    return JoinLists(to, lists, nulls_from);
  }
  const std::vector<Field> sides = *StructFields(item);
  const std::array entries = {CastMembers(keys, sides[0].type, mode),
                              CastMembers(items, sides[1].type, mode)};
  lists.items = JoinStruct(item, entries, {});
  return JoinMaps(to, lists, nulls_from, mode);
}

// Takes `{name: value, ...}` or `(value, ...)`. Fields that it does not give are null.
Column TextToStructs(const Column& column, const Type& to, CastMode mode) {
  const std::vector<Field> fields = *StructFields(to);
  std::map<std::string, size_t> places;
  for (size_t i = 0; !IsRow(to) && i < fields.size(); ++i) places.emplace(fields[i].name, i);
  const auto nulls = MakeResult(TypeId::kBool, {&column, 1});
  std::vector members(fields.size(), std::vector<Member>(column.size()));
  for (size_t row = 0; row < column.size(); ++row) {
    MemberReader reader(column.IsValid(row) ? column.At<StringView>(row).view() : "");
    std::vector<bool> is_given(fields.size());
    const auto read_named = [&] {
      const auto place = places.find(reader.Next(":", false).value_or("NULL"));
      if (place == places.end() || is_given[place->second] || !reader.Take(':')) return false;
      is_given[place->second] = true;
      members[place->second][row] = reader.Next(",}");
      return true;
    };
    size_t next = 0;
    const auto read_unnamed = [&] {
      // A comma may follow the last value, as it must in a row of one.
      if (MemberReader(reader).Take(')')) return true;
      if (next == fields.size()) return false;
      members[next][row] = reader.Next(",)");
      ++next;
      return true;
    };
    bool is_read = false;
    if (reader.Take('{')) {
      is_read = ReadMembers(reader, '}', read_named);
    } else if (reader.Take('(')) {
      is_read = ReadMembers(reader, ')', read_unnamed);
    }
    if (is_read) continue;
    nulls->mutable_validity()[row] = 0;
    for (std::vector<Member>& field : members) field[row].reset();
  }
  std::vector<Column> columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    columns.push_back(CastMembers(members[i], fields[i].type, mode));
  }
  return JoinStruct(to, columns, std::array{Column(nulls)});
}

}  // namespace

Column TextToNested(const Column& column, const Type& to, CastMode mode) {
  return ItemType(to) ? TextToLists(column, to, mode) : TextToStructs(column, to, mode);
}

}  // namespace tammar::internal
