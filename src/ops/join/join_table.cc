#include "ops/join/join_table.h"

#include <algorithm>

#include "core/builder.h"
#include "core/comparable.h"
#include "expr/cast.h"

namespace tammar::internal {
namespace {

// The strings of a table this small count as a dictionary, so that later expressions are computed
// once for each build row and not for each match.
constexpr size_t kMaxDictionaryRows = 4096;
constexpr size_t kRowsIndexedAtOnce = 8192;

}  // namespace

std::vector<Type> BuildLayout::key_types() const {
  std::vector<Type> types;
  types.reserve(keys.size());
  for (const size_t key : keys) types.push_back((*schema)[key].type);
  return types;
}

void JoinTable::Chunks::Add(Batch batch, const BuildLayout& layout) {
  if (batch.rows == 0) return;
  ranges.resize(layout.keys.size());
  for (size_t k = 0; k < ranges.size(); ++k) ranges[k].Add(*batch.columns[layout.keys[k]].vector());
  batches.push_back(std::move(batch));
}

void JoinTable::Chunks::Add(Chunks other) {
  ranges.resize(std::max(ranges.size(), other.ranges.size()));
  for (size_t k = 0; k < other.ranges.size(); ++k) ranges[k].Add(other.ranges[k]);
  std::ranges::move(other.batches, std::back_inserter(batches));
}

JoinTable::JoinTable(BuildLayout layout, Chunks chunks, const JoinOptions& options,
                     const RunContext& run)
    : layout_(std::move(layout)),
      options_(options),
      run_(run),
      chunks_(std::move(chunks)),
      offsets_{0},
      heaps_(chunks_.batches.size()),
      key_sets_(layout_.keys.size()) {
  for (const Batch& chunk : chunks_.batches) offsets_.push_back(offsets_.back() + chunk.rows);
  rows_ = {layout_.schema, {}, offsets_.back()};
  if (rows_.rows >= JoinIndex::kNoRow) {
    Fail(Fault::kResources, "a join table of ", rows_.rows, " rows is past the limit of 2^32 - 2");
  }
  for (size_t column = 0; column < layout_.schema->size(); ++column) AllocateColumn(column);
  chunks_.ranges.resize(layout_.keys.size());
  if (layout_.keys.size() == 1 && !options.keys[0].nulls_match && !run.settings.collide_hashes &&
      KeyBitmap::Suits(chunks_.ranges[0], rows_.rows)) {
    index_bitmap_ =
        std::make_shared<KeyBitmap>(layout_.key_types()[0], chunks_.ranges[0], rows_.rows);
    key_sets_[0] = index_bitmap_;
  }
  for (const auto& [key, id] : options.runtime_filters) MakeKeySet(key);
  if (EmitsBuildRowsLast(options.kind)) matched_ = Buffer::Zeroed(rows_.rows);
}

void JoinTable::AllocateColumn(size_t column) {
  const Type& type = (*layout_.schema)[column].type;
  if (type.layout() == Layout::kArrow) {
    ColumnBuilder builder(type);
    for (const Batch& chunk : chunks_.batches) builder.Append(chunk.columns[column]);
    columns_.push_back(builder.Finish());
    return;
  }
  columns_.push_back(Vector::Make(type, rows_.rows));
  const auto has_nulls = [&](const Batch& chunk) {
    return chunk.columns[column].vector()->validity() != nullptr;
  };
  // The validity is allocated now, since several threads will write to it.
  if (std::ranges::any_of(chunks_.batches, has_nulls)) columns_.back()->mutable_validity();
}

void JoinTable::MakeKeySet(size_t key) {
  const Type& type = (*layout_.schema)[layout_.keys[key]].type;
  const KeyRange& range = chunks_.ranges[key];
  if (key_sets_[key]) return;
  key_sets_[key] = KeySet::Make(type, range, rows_.rows, KeyBitmap::Suits(range, rows_.rows));
}

bool JoinTable::CopyChunk() {
  const size_t number = next_to_copy_.fetch_add(1);
  if (number >= chunks_.batches.size()) return false;
  const Batch chunk = std::move(chunks_.batches[number]);
  const size_t offset = offsets_[number];
  for (size_t column = 0; column < columns_.size(); ++column) {
    const Vector& from = *chunk.columns[column].vector();
    Vector& to = *columns_[column];
    const Layout layout = to.type().layout();
    if (layout == Layout::kArrow) continue;
    std::memcpy(to.mutable_values<char>() + offset * Width(layout), from.values<char>(),
                chunk.rows * Width(layout));
    if (from.validity() != nullptr) {
      std::memcpy(to.mutable_validity() + offset, from.validity(), chunk.rows);
    }
    if (layout == Layout::kString) {
      heaps_[number].Adopt(to.mutable_values<StringView>() + offset, chunk.rows);
    }
  }
  for (size_t k = 0; k < key_sets_.size(); ++k) {
    if (key_sets_[k]) key_sets_[k]->Add(chunk.columns[layout_.keys[k]].vector());
  }
  return true;
}

void JoinTable::PrepareIndex() {
  const Owner strings = std::make_shared<std::vector<StringHeap>>(std::move(heaps_));
  for (const std::shared_ptr<Vector>& column : columns_) {
    if (column->type().layout() == Layout::kString) {
      column->Retain(strings);
      if (rows_.rows <= kMaxDictionaryRows) column->MarkDictionary();
    }
    rows_.columns.emplace_back(column);
  }
  std::vector<JoinIndex::Key> keys;
  for (size_t k = 0; k < layout_.keys.size(); ++k) {
    keys.push_back(
        {ComparableForm(rows_.columns[layout_.keys[k]]).vector(), options_.keys[k].nulls_match});
  }
  index_.emplace(std::move(keys), rows_.rows, index_bitmap_, run_.settings.collide_hashes);
}

bool JoinTable::IndexChunk() {
  const size_t first = next_to_index_.fetch_add(kRowsIndexedAtOnce);
  if (first >= rows_.rows) return false;
  index_->Insert(first, std::min(kRowsIndexedAtOnce, rows_.rows - first));
  return true;
}

void JoinTable::PrepareSorting() {
  ranges_ = RangeIndex::Make(options_.bounds, rows_, *index_, run_);
}

bool JoinTable::SortSomeChains() {
  if (ranges_) return ranges_->SortSomeChains();
  if (!run_.logs_lineage) return false;
  const size_t first = next_to_sort_.fetch_add(kRowsIndexedAtOnce);
  if (first >= index_->chains()) return false;
  index_->SortChains(first, std::min(kRowsIndexedAtOnce, index_->chains() - first));
  return true;
}

std::shared_ptr<JoinTable> JoinTable::Build(BuildLayout layout, std::vector<Batch> batches,
                                            const std::vector<Type>& key_types,
                                            const JoinOptions& options, const RunContext& run) {
  std::vector<Field> fields = layout.schema->fields();
  for (size_t k = 0; k < key_types.size(); ++k) {
    if (fields[layout.keys[k]].type == key_types[k]) continue;
    for (Batch& batch : batches) {
      batch.columns.emplace_back(Cast(batch.columns[layout.keys[k]], key_types[k]).Flat());
    }
    layout.keys[k] = fields.size();
    fields.push_back({Cat("#cast", k), key_types[k]});
  }
  layout.schema = MakeSchema(std::move(fields));
  Chunks chunks;
  for (Batch& batch : batches) chunks.Add(std::move(batch), layout);
  auto table = std::make_shared<JoinTable>(std::move(layout), std::move(chunks), options, run);
  while (table->CopyChunk()) run.CheckCancelled();
  table->PrepareIndex();
  while (table->IndexChunk()) run.CheckCancelled();
  table->PrepareSorting();
  while (table->ranges() != nullptr && table->SortSomeChains()) run.CheckCancelled();
  return table;
}

}  // namespace tammar::internal
