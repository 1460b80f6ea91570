// Assembles lists, maps and structs from the levels of their leaves; see FileColumn. For a nullable
// list of nullable integers:
//
//   row          [1, null]   []   null   [2]
//   repetition    0  1       0    0      0      0 starts a row, and 1 continues its list
//   definition    3  2       1    0      3      0: null list, 1: empty, 2: null item, 3: value
//   values        1                      2
#include <algorithm>
#include <deque>

#include "expr/nested.h"
#include "io/parquet/leaf_reader.h"

namespace tammar::internal::pq {
namespace {

[[noreturn]] void FailLevels() { Fail(Fault::kData, "the levels of its pages do not agree"); }

// The validity and offsets of a list or a struct, which follow from the levels of any of its
// leaves.
struct Slots {
  Column nulls;                  // One row for each list or struct, which is null if that is.
  std::vector<int32_t> offsets;  // Where the items of each list begin.
};

Slots FindSlots(const FileColumn& column, const LeafReader::Entries& entries, bool is_list) {
  // An entry that repeats at a list's own level adds an item, and deeper ones are inside an item.
  const int starting = column.repetition_level - (is_list ? 1 : 0);
  const int not_null = column.defined_level - (is_list ? 1 : 0);
  const size_t size = entries.definitions.size();
  Buffer validity(size + 1);
  std::vector<int32_t> offsets(size + 1);
  auto* valid = validity.as<uint8_t>();
  size_t slots = 0;
  int32_t items = 0;
  for (size_t i = 0; i < size; ++i) {
    const int repetition = entries.repetitions[i];
    const int definition = entries.definitions[i];
    valid[slots] = definition >= not_null;
    offsets[slots] = items;
    slots += (repetition <= starting) & (definition >= column.present_level);
    items += (repetition <= column.repetition_level) & (definition >= column.defined_level);
  }
  offsets.resize(slots + 1);
  offsets.back() = items;
  if (offsets.front() != 0) FailLevels();
  if (std::memchr(valid, 0, slots) == nullptr) validity = {};
  return {Column(Vector::Adopt(TypeId::kBool, slots, Buffer::Zeroed(slots), std::move(validity))),
          std::move(offsets)};
}

void CheckKeys(const Column& entries) {
  const Column keys = StructField(entries, 0);
  if (keys.vector()->validity() == nullptr) return;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!keys.IsValid(i)) Fail(Fault::kData, "a map has a null key");
  }
}

class NestedReader : public ColumnReader {
 public:
  explicit NestedReader(const FileColumn& column) : column_(column) {}

  // Returns false if one of the leaves needs Arrow's decoder.
  bool OpenLeaves(const OpenGroup& group, const FileColumn& column) {
    for (const FileColumn& member : column.members) {
      const bool is_open = OpenLeaves(group, member);
      if (!is_open) return false;
    }
    if (!column.members.empty()) return true;
    auto values = column.defined_level <= UINT8_MAX ? ChunkValues::Open(group, column) : nullptr;
    if (!values) return false;
    leaves_.emplace_back(column, std::move(values));
    return true;
  }

  Column Read(const Selection& rows) override {
    std::vector<const LeafReader::Entries*> entries;
    for (LeafReader& leaf : leaves_) entries.push_back(&leaf.Read(rows));
    Column values = Build(column_, entries);
    if (values.size() != rows.size) FailLevels();
    return values;
  }

 private:
  using Leaves = std::span<const LeafReader::Entries* const>;

  static Column Build(const FileColumn& column, Leaves leaves) {
    if (column.members.empty()) return leaves[0]->values;
    const bool is_list = ItemType(column.type).has_value();
    Slots slots = FindSlots(column, *leaves[0], is_list);
    std::vector<Column> members;
    for (const FileColumn& member : column.members) {
      members.push_back(Build(member, leaves));
      leaves = leaves.subspan(member.leaves.size());
      const size_t expected = is_list ? slots.offsets.back() : slots.nulls.size();
      if (members.back().size() != expected) FailLevels();
    }
    if (!is_list) return JoinStruct(column.type, members, {&slots.nulls, 1});
    if (IsMap(column.type)) CheckKeys(members[0]);
    return JoinLists(column.type, {members[0], std::move(slots.offsets)}, {&slots.nulls, 1});
  }

  const FileColumn& column_;
  std::deque<LeafReader> leaves_;
};

}  // namespace

std::unique_ptr<ColumnReader> OpenNestedReader(const OpenGroup& group, const FileColumn& column) {
  if (column.members.empty()) return nullptr;
  auto reader = std::make_unique<NestedReader>(column);
  return reader->OpenLeaves(group, column) ? std::move(reader) : nullptr;
}

}  // namespace tammar::internal::pq
