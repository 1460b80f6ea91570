#include "io/text/text_table.h"

#include <algorithm>

namespace tammar::internal {

TextItems::TextItems(size_t stride)
    : stride_(static_cast<int64_t>(std::min(stride, size_t{1} << 60))) {
  if (stride == 0) Fail(Fault::kQuery, "stride must be at least 1");
}

void TextItems::Add(const TextFile& file, int64_t begin, bool splits) {
  files_.push_back({size_, {begin, splits ? file.stored.size : TextRange::kNoEnd}, splits});
  size_ += splits ? (file.stored.size - begin + stride_ - 1) / stride_ : 1;
}

TextItems::Item TextItems::operator[](size_t item) const {
  const auto file = std::ranges::upper_bound(files_, item, {}, &Extent::first_item) - 1;
  TextRange range = file->range;
  if (file->splits) {
    range.begin += static_cast<int64_t>(item - file->first_item) * stride_;
    range.end = std::min(range.end, range.begin + stride_);
  }
  return {static_cast<size_t>(file - files_.begin()), range};
}

size_t SurveyStride(int64_t bytes) {
  constexpr int64_t kMinBytes = int64_t{2} << 20;
  constexpr int64_t kMaxRanges = 256;
  return std::max(kMinBytes, bytes / kMaxRanges);
}

int64_t SampleBytes(size_t files) {
  constexpr int64_t kTotalBytes = int64_t{4} << 20;
  constexpr int64_t kMinBytesPerFile = int64_t{4} << 10;
  constexpr int64_t kMaxBytesPerFile = int64_t{1} << 20;
  const int64_t share = kTotalBytes / std::max<int64_t>(1, static_cast<int64_t>(files));
  return std::clamp(share, kMinBytesPerFile, kMaxBytesPerFile);
}

std::vector<TextRange> SampleRanges(const TextFile& file, int64_t begin, bool splits,
                                    int64_t bytes) {
  const int64_t size = file.stored.size - begin;
  if (!splits || size <= bytes) return {{begin, begin + bytes}};
  constexpr int64_t kLaterRanges = 8;
  const int64_t head = bytes / 4;
  const int64_t length = bytes / (2 * kLaterRanges);
  std::vector<TextRange> ranges{{begin, begin + head}};
  for (int64_t i = 1; i <= kLaterRanges; ++i) {
    const int64_t end = begin + head + ((size - head) * i / kLaterRanges);
    ranges.push_back({end - length, end});
  }
  return ranges;
}

double ExtrapolateRows(size_t rows, const TextReader& reader) {
  const auto size = static_cast<double>(reader.file().stored.size);
  const auto read = static_cast<double>(std::max<int64_t>(1, reader.bytes_read()));
  return static_cast<double>(rows) * std::max(1.0, size / read);
}

}  // namespace tammar::internal
