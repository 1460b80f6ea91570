#include "io/parquet/scan_filter.h"

#include <algorithm>
#include <numeric>

#include "core/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tammar::internal::pq {
namespace {

#ifdef __x86_64__
constexpr size_t kEntriesInRegister = 256;

// Holds one bit for each entry in a single register. It reads and writes into the padding.
TAMMAR_AVX2 void LookUpFewAvx2(const uint8_t* entry_passes, size_t entries, const uint32_t* codes,
                               size_t count, uint8_t* mask) {
  alignas(32) uint32_t words[kEntriesInRegister / 32] = {};
  for (size_t i = 0; i < entries; ++i) words[i / 32] |= uint32_t{entry_passes[i]} << i % 32;
  const __m256i bits = _mm256_load_si256(reinterpret_cast<const __m256i*>(words));
  const auto look_up = [&](const uint32_t* eight) TAMMAR_AVX2 {
    const __m256i code = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(eight));
    const __m256i word = _mm256_permutevar8x32_epi32(bits, _mm256_srli_epi32(code, 5));
    const __m256i bit = _mm256_srlv_epi32(word, _mm256_and_si256(code, _mm256_set1_epi32(31)));
    return _mm256_and_si256(bit, _mm256_set1_epi32(1));
  };
  for (size_t i = 0; i < count; i += 16) {
    const __m256i shorts = _mm256_packs_epi32(look_up(codes + i), look_up(codes + i + 8));
    const __m128i bytes =
        _mm_packs_epi16(_mm256_castsi256_si128(shorts), _mm256_extracti128_si256(shorts, 1));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(mask + i),
                     _mm_shuffle_epi32(bytes, _MM_SHUFFLE(3, 1, 2, 0)));
  }
}
#endif

// mask[i] = entry_passes[codes[i]].
void LookUp(const uint8_t* entry_passes, [[maybe_unused]] size_t entries, const Indices& codes,
            uint8_t* mask) {
#ifdef __x86_64__
  if (entries <= kEntriesInRegister && entries < codes.size() && UseAvx2()) {
    return LookUpFewAvx2(entry_passes, entries, codes.data(), codes.size(), mask);
  }
#endif
  GatherValues(Layout::kByte, entry_passes, codes.data(), codes.size(), mask);
}

}  // namespace

ScanFilter::ScanFilter(const ExprPtr& condition, SchemaPtr schema, std::vector<size_t> inputs,
                       bool movable)
    : inputs_(std::move(inputs)),
      is_movable_(movable),
      schema_(std::move(schema)),
      predicate_(std::in_place, condition, *schema_) {}

ScanFilter::ScanFilter(std::shared_ptr<RuntimeFilterSlot> keys, size_t input)
    : inputs_{input}, keys_(std::move(keys)) {}

void ScanFilter::Reset(double cost, double share) {
  cost_ = cost;
  guessed_share_ = share;
  seen_ = 0;
  passed_ = 0;
  tested_dictionary_.reset();
}

double ScanFilter::share() const {
  constexpr double kWeightOfGuess = 16;
  return (static_cast<double>(passed_) + kWeightOfGuess * guessed_share_) /
         (static_cast<double>(seen_) + kWeightOfGuess);
}

double ScanFilter::rank() const {
  // This keeps the rank finite for a filter that rejects nothing.
  constexpr double kSlightlyOverAll = 1.001;
  return cost_ / (kSlightlyOverAll - share());
}

bool ScanFilter::is_futile() const {
  constexpr size_t kTrialRows = 4096;
  constexpr double kMaxUsefulShare = 0.8;
  return is_runtime_filter() && seen_ >= kTrialRows && share() > kMaxUsefulShare;
}

IndicesPtr ScanFilter::Select(std::span<Column> columns, size_t rows, double rows_ahead) {
  bool by_codes = false;
  if (is_movable_ && columns.size() == 1 && columns[0].is_dictionary()) {
    const VectorPtr& dictionary = columns[0].vector();
    const bool pays =
        static_cast<double>(dictionary->size()) <= static_cast<double>(rows) + rows_ahead;
    if (dictionary != tested_dictionary_ && pays) TestEntries(dictionary);
    by_codes = dictionary == tested_dictionary_;
  }
  IndicesPtr passed =
      by_codes ? SelectByCodes(*columns[0].indices()) : SelectByValues(columns, rows);
  if (passed && passed->size() == rows) passed.reset();
  seen_ += rows;
  passed_ += passed ? passed->size() : rows;
  return passed;
}

void ScanFilter::TestEntries(const VectorPtr& dictionary) {
  const size_t size = dictionary->size();
  auto* entry_passes = entry_passes_.Scratch<uint8_t>(size);
  // The entries are tested in slices, so that the evaluator's intermediate results stay in the
  // cache.
  constexpr size_t kSlice = 4096;
  for (size_t first = 0; first < size; first += kSlice) {
    const Column slice = Column(dictionary).Slice(first, std::min(kSlice, size - first));
    if (!predicate_) {
      keys()->Test(*slice.vector(), entry_passes + first);
      continue;
    }
    const IndicesPtr passed = predicate_->Select({schema_, {slice}, slice.size()});
    std::memset(entry_passes + first, passed ? 0 : 1, slice.size());
    if (!passed) continue;
    for (const uint32_t entry : *passed) entry_passes[first + entry] = 1;
  }
  passing_entries_ = std::accumulate(entry_passes, entry_passes + size, uint32_t{0});
  tested_dictionary_ = dictionary;
}

IndicesPtr ScanFilter::SelectByCodes(const Indices& codes) {
  if (passing_entries_ == tested_dictionary_->size()) return nullptr;
  if (passing_entries_ == 0) return Indices::Make(0);
  auto* mask = mask_.Scratch<uint8_t>(codes.size());
  LookUp(entry_passes_.as<uint8_t>(), tested_dictionary_->size(), codes, mask);
  return Indices::FromMask(mask, codes.size());
}

IndicesPtr ScanFilter::SelectByValues(std::span<Column> columns, size_t rows) {
  for (Column& column : columns) column = Materialize(std::move(column));
  if (predicate_) return predicate_->Select({schema_, {columns.begin(), columns.end()}, rows});
  auto* mask = mask_.Scratch<uint8_t>(rows);
  keys()->Test(*columns[0].Flat(), mask);
  return Indices::FromMask(mask, rows);
}

}  // namespace tammar::internal::pq
