#include "io/parquet/chunk_values.h"

#include <arrow/memory_pool.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <numeric>

#include "core/buffer_pool.h"
#include "core/builder.h"
#include "core/cpu.h"
#include "io/parquet/delta_decoder.h"

namespace tammar::internal::pq {
namespace {

// Moves the first `count` values to the valid ones of `rows` slots, and puts `null` in the others.
// It goes backwards so that it can work in place, and chooses by index because a branch would be
// mispredicted.
template <class T>
void Spread(T* values, size_t count, const uint8_t* valid, size_t rows, const T null) {
  while (count < rows) {
    --rows;
    count -= valid[rows];
    const std::array<const T*, 2> choices = {&null, values + count};
    values[rows] = *choices[valid[rows]];
  }
}

void CheckCodes(const uint32_t* codes, size_t count, size_t entries) {
  const uint32_t greatest = Vectorized([=] {
    uint32_t most = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) most = std::max(most, codes[i]);
    return most;
  });
  if (count > 0 && greatest >= entries) Fail(Fault::kData, "a code lies outside its dictionary");
}

VectorPtr WithNullEntry(const VectorPtr& entries) {
  const size_t size = entries->size();
  const size_t width = Width(entries->type().layout());
  auto result = Vector::Make(entries->type(), size + 1);
  std::memcpy(result->mutable_values<char>(), entries->values<char>(), size * width);
  std::memset(result->mutable_values<char>() + size * width, 0, width);
  result->mutable_validity()[size] = 0;
  if (entries->type().layout() == Layout::kString) result->Retain(entries);
  result->MarkDictionary();
  return result;
}

size_t EntriesOfChunk(const OpenGroup& group, const FileColumn& leaf) {
  if (leaf.repetition_level == 0) return group.file.group_rows()[group.index];
  const auto chunk = group.file.metadata()->RowGroup(group.index)->ColumnChunk(leaf.leaves[0]);
  return std::max<int64_t>(0, chunk->num_values());
}

HybridDecoder LevelsUpTo(int greatest, Bytes runs) {
  return {std::move(runs), static_cast<unsigned>(std::bit_width(static_cast<unsigned>(greatest)))};
}

}  // namespace

uint8_t* ChunkValues::Output::ValidityFrom(size_t at) {
  if (!validity) std::fill_n(validity.Scratch<uint8_t>(size), size, 1);
  return validity.as<uint8_t>() + at;
}

std::unique_ptr<ChunkValues> ChunkValues::Open(const OpenGroup& group, const FileColumn& leaf) {
  auto pages = leaf.storage ? PageCursor::Open(group, leaf.leaves[0]) : nullptr;
  return pages ? std::make_unique<ChunkValues>(leaf, std::move(pages), group) : nullptr;
}

ChunkValues::ChunkValues(const FileColumn& leaf, std::unique_ptr<PageCursor> pages,
                         const OpenGroup& group)
    : leaf_(leaf),
      storage_(leaf.storage.value()),
      pages_(std::move(pages)),
      run_(group.run),
      chunk_entries_(EntriesOfChunk(group, leaf)),
      large_page_(*group.run.memory, meter_) {}

ChunkValues::Levels ChunkValues::SeekPage(size_t entry) {
  plain_.reset();
  codes_ = {};
  // The allocator would otherwise keep a large page's memory while the next one is loaded.
  if (large_page_.bytes() > run_.memory->limit() / 8) BufferPool().ReleaseUnused();
  PageHeader page;
  while (entry >= page_end_) {
    run_.CheckCancelled();
    page = pages_->Next();
    if (page.kind != PageHeader::Kind::kDictionary) {
      page_first_ = page_end_;
      page_end_ += page.count;
    } else if (dictionary_page_) {
      Fail(Fault::kData, "a row group has two dictionaries");
    } else {
      dictionary_page_ = page;
    }
  }
  PageBody body = pages_->Load(page);
  // Most pages have 1 MiB at most, but DuckDB's can have 100. Such a page is charged to the memory
  // budget, along with the batches that are copied out of it.
  large_page_.Resize(body.values.size > kBatchBytes ? body.values.size + 2 * kBatchBytes : 0);
  StartValues(page.encoding, std::move(body.values));
  return {LevelsUpTo(leaf_.repetition_level, std::move(body.repetitions)),
          LevelsUpTo(leaf_.defined_level, std::move(body.definitions))};
}

void ChunkValues::StartValues(PageEncoding encoding, Bytes bytes) {
  const bool is_bits = storage_.physical == Physical::kBit;
  const bool is_integer =
      storage_.physical == Physical::kInt32 || storage_.physical == Physical::kInt64;
  const bool has_deltas = encoding == PageEncoding::kDeltas;
  if (encoding == (is_bits ? PageEncoding::kCodes : PageEncoding::kRuns) ||
      (has_deltas && !is_integer)) {
    Fail(Fault::kData, "a page's encoding does not suit its type");
  }
  if (has_deltas) bytes = DeltasToPlain(std::move(bytes), storage_.width, chunk_entries_);
  if (has_deltas || (!is_bits && encoding == PageEncoding::kPlain)) {
    plain_.emplace(storage_, std::move(bytes));
    return;
  }
  if (!dictionary_) LoadDictionary();
  if (bytes.size == 0) return;  // Every row is null.
  unsigned width = 1;
  if (encoding == PageEncoding::kPlain) {
    codes_ = HybridDecoder::OfBits(bytes);
  } else if (encoding == PageEncoding::kRuns) {
    codes_ = HybridDecoder(TakePrefixed(bytes), width);
  } else {
    width = *bytes.Take(1).data;
    codes_ = HybridDecoder(std::move(bytes), width);
  }
  checks_codes_ = (size_t{1} << width) > dictionary_size_;
}

// Booleans are read as codes of the entries false and true.
void ChunkValues::LoadDictionary() {
  std::shared_ptr<Vector> entries;
  if (storage_.physical == Physical::kBit) {
    entries = Vector::Make(storage_.type, 2);
    std::iota(entries->mutable_values<uint8_t>(), entries->mutable_values<uint8_t>() + 2, 0);
  } else {
    if (!dictionary_page_) Fail(Fault::kData, "a row group's dictionary is missing");
    entries = PlainDecoder(storage_, pages_->Load(*dictionary_page_).values)
                  .ReadAll(dictionary_page_->count);
  }
  entries->MarkDictionary();
  dictionary_size_ = entries->size();
  dictionary_ = std::move(entries);
}

void ChunkValues::Read(const Selection& values, size_t slots, size_t at, Output& out) {
  const uint8_t* valid = values.size < slots ? out.ValidityFrom(at) : nullptr;
  if (plain_) {
    if (!out.values) out.values = Vector::Make(storage_.type, out.size);
    ReadPlain(values, *out.values, at);
    VisitLayout(storage_.type.layout(), [&]<class T>() {
      Spread(out.values->mutable_values<T>() + at, values.size, valid, slots, T{});
    });
    return;
  }
  if (!out.codes) out.codes = Indices::Make(out.size);
  uint32_t* codes = out.codes->data() + at;
  codes_.Read(values, codes);
  if (checks_codes_) CheckCodes(codes, values.size, dictionary_size_);
  if (values.size < slots && dictionary_->size() == dictionary_size_) {
    dictionary_ = WithNullEntry(dictionary_);
  }
  Spread(codes, values.size, valid, slots, static_cast<uint32_t>(dictionary_size_));
  out.coded_ranges.emplace_back(at, slots);
}

void ChunkValues::ReadPlain(const Selection& values, Vector& out, size_t at) {
  if (large_page_.bytes() == 0 || storage_.type.layout() != Layout::kString) {
    return plain_->Read(values, out, at);
  }
  // Strings that point into a large page would keep it alive while the next is loaded, so they are
  // copied.
  const std::shared_ptr<Vector> borrowed = Vector::Make(storage_.type, values.size);
  plain_->Read(values, *borrowed, 0);
  ColumnBuilder copy(storage_.type);
  copy.Append(Column(borrowed));
  const VectorPtr owned = copy.Finish();
  std::copy_n(owned->values<StringView>(), values.size, out.mutable_values<StringView>() + at);
  out.Retain(owned);
}

Column ChunkValues::Finish(Output out) const {
  if (!out.values) return {dictionary_, std::move(out.codes)};
  const Layout layout = storage_.type.layout();
  for (const auto& [at, size] : out.coded_ranges) {
    GatherValues(layout, dictionary_->values<void>(), out.codes->data() + at, size,
                 out.values->mutable_values<char>() + at * Width(layout));
  }
  if (out.codes && layout == Layout::kString) out.values->Retain(dictionary_);
  if (out.validity && std::memchr(out.validity.as(), 0, out.size) != nullptr) {
    std::memcpy(out.values->mutable_validity(), out.validity.as(), out.size);
  }
  return Column(std::move(out.values));
}

}  // namespace tammar::internal::pq
