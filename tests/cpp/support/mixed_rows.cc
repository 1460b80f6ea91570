#include "support/mixed_rows.h"

#include <arrow/type.h>

#include <functional>
#include <map>
#include <random>

namespace tammar::internal {

Batch MixedRows(size_t rows, int spread, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<ColumnText> columns;
  Strings cells(rows);
  for (size_t row = 0; row < rows; ++row) cells[row] = Cat(row);
  columns.push_back({"id", TypeId::kInt64, Cat('[', JoinText(cells), ']')});
  const auto add = [&](const char* name, const Type& type,
                       const std::function<std::string(int64_t)>& text_of) {
    for (std::string& cell : cells) {
      const int64_t value = static_cast<int64_t>(random() % spread) - spread / 2;
      cell = random() % 10 == 0 ? "null" : text_of(value);
    }
    columns.push_back({name, type, Cat('[', JoinText(cells), ']')});
  };
  const auto text = [](int64_t n) { return Cat('"', std::string(std::abs(n) % 19, 'x'), n, '"'); };
  add("flag", TypeId::kBool, [](int64_t n) { return n % 2 == 0 ? "true" : "false"; });
  add("small", TypeId::kInt32, [](int64_t n) { return Cat(n); });
  add("big", TypeId::kInt64, [&](int64_t n) { return Cat(INT64_MAX / spread * n); });
  add("real", TypeId::kFloat64,
      [](int64_t n) { return n == 2 ? "NaN" : Cat(n / 4, '.', std::abs(n) % 4 * 25); });
  add("money", Type::Decimal(12, 2), [](int64_t n) { return Cat('"', n, ".37\""); });
  add("wide", Type::Decimal(30, 1),
      [](int64_t n) { return Cat('"', n, "00000000000000000000.5\""); });
  add("text", TypeId::kString, text);
  add("day", TypeId::kDate, [](int64_t n) { return Cat(n * 3); });
  add("span", TypeId::kInterval, [](int64_t n) { return Cat('[', n / 5, ", ", n % 5, ", 0]"); });
  add("list", Type::FromArrow(arrow::list(arrow::int64())), [](int64_t n) {
    return n == 0 ? "[]" : Cat('[', n / 3, n % 3 == 0 ? "" : (n % 2 == 0 ? ", null" : ", 1"), ']');
  });
  add("pair", Type::FromArrow(arrow::struct_({{"a", arrow::int32()}, {"b", arrow::utf8()}})),
      [&](int64_t n) { return Cat('[', n / 2, ", ", n % 2 == 0 ? "null" : text(n), ']'); });
  return BatchFrom(columns);
}

Batch AsDictionaries(const Batch& batch) {
  Batch encoded = batch;
  for (Column& column : encoded.columns) {
    std::map<std::string, uint32_t> code_of;
    std::vector<uint32_t> entries;
    std::vector<uint32_t> codes;
    for (const std::string& value : ValuesOf(column)) {
      const auto [found, is_new] = code_of.try_emplace(value, entries.size());
      if (is_new) entries.push_back(codes.size());
      codes.push_back(found->second);
    }
    const auto dictionary = Gather(column.Flat(), entries.data(), entries.size());
    dictionary->MarkDictionary();
    column = Column(dictionary, Indices::Copy(codes));
  }
  return encoded;
}

}  // namespace tammar::internal
