// What CSV and JSON tables have in common: work items and samples.
#pragma once

#include "io/plain_file_table.h"
#include "io/text/text_window.h"

namespace tammar::internal {

/// The work items of some text files: byte ranges of `stride` bytes.
class TextItems {
 public:
  struct Item {
    size_t file;  ///< Files are numbered in the order in which they were added.
    TextRange range;
  };

  /// Throws a query error if `stride` is 0.
  explicit TextItems(size_t stride);

  /// Adds a file whose rows start at `begin`. Unless it `splits`, the whole file is one item.
  void Add(const TextFile& file, int64_t begin, bool splits);
  size_t size() const { return size_; }
  Item operator[](size_t item) const;

 private:
  struct Extent {
    size_t first_item;
    TextRange range;
    bool splits;
  };

  int64_t stride_;
  std::vector<Extent> files_;
  size_t size_ = 0;
};

/// Returns the stride at which a survey of `bytes` of text has enough ranges for all cores, but not
/// many more.
size_t SurveyStride(int64_t bytes);

/// Returns how many bytes are sampled of each file, if there are `files` of them.
int64_t SampleBytes(size_t files);

/// Returns the ranges to sample, of about `bytes` in all, in a file whose rows start at `begin`. A
/// small file is sampled whole. Of a larger one they cover the start and, if it `splits`, some
/// ranges spread up to its end.
std::vector<TextRange> SampleRanges(const TextFile& file, int64_t begin, bool splits,
                                    int64_t bytes);

/// Estimates the rows of a file, given that `rows` were found in what `reader` has read of it.
double ExtrapolateRows(size_t rows, const TextReader& reader);

}  // namespace tammar::internal
