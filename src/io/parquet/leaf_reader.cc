#include "io/parquet/leaf_reader.h"

#include <algorithm>
#include <numeric>

#include "core/builder.h"

namespace tammar::internal::pq {
namespace {

// Returns how many of `rows`, from number `from` on, are consecutive.
size_t RunLength(const Selection& rows, size_t from) {
  if (rows.offsets == nullptr) return rows.size - from;
  size_t end = from + 1;
  while (end < rows.size && rows.offsets[end] == rows.offsets[end - 1] + 1) ++end;
  return end - from;
}

Column JoinPages(const Type& type, const std::vector<Column>& pages) {
  if (pages.size() == 1) return Materialize(pages[0]);
  ColumnBuilder all(type);
  for (const Column& page : pages) all.Append(page);
  return Column(all.Finish());
}

}  // namespace

const LeafReader::Entries& LeafReader::Read(const Selection& rows) {
  kept_.repetitions.clear();
  kept_.definitions.clear();
  kept_.values = {};
  for (size_t done = 0; done < rows.size;) {
    const size_t count = RunLength(rows, done);
    SkipTo(rows[done]);
    Walk(count, /*keeps=*/true);
    done += count;
  }
  DecodeKept();
  kept_.values = JoinPages(leaf_.type, std::exchange(pages_, {}));
  return kept_;
}

void LeafReader::SkipTo(size_t row) {
  // Outside lists each row is one entry, so whole pages can be skipped.
  if (leaf_.repetition_level == 0 && row >= values_->page_end()) {
    DecodeKept();
    levels_ = {};
    levels_ = values_->SeekPage(row);
    block_end_ = values_->page_first();
    next_row_ = block_end_;
    block_size_ = 0;
    at_ = 0;
    next_value_ = 0;
  }
  if (row > next_row_) Walk(row - next_row_, /*keeps=*/false);
}

// Advances by `rows` rows, and selects their entries if it `keeps` them. A row of lists ends only
// where the next begins, at repetition level 0, and that may be on another page.
void LeafReader::Walk(size_t rows, bool keeps) {
  const bool repeats = leaf_.repetition_level > 0;
  size_t begun = 0;
  while (repeats || begun < rows) {
    const bool has_entries = at_ < block_size_ || NextBlock();
    if (!has_entries) break;
    size_t end = at_;
    if (repeats) {
      const auto* repetitions = repetitions_.as<uint32_t>();
      for (; end < block_size_ && begun + (repetitions[end] == 0) <= rows; ++end) {
        begun += repetitions[end] == 0;
      }
    } else {
      end += std::min(rows - begun, block_size_ - at_);
      begun += end - at_;
    }
    const auto* definitions = definitions_.as<uint32_t>();
    if (keeps) {
      next_value_ += Keep(end);
    } else {
      next_value_ += std::count(definitions + at_, definitions + end, leaf_.defined_level);
    }
    at_ = end;
    if (end < block_size_) break;
  }
  if (begun < rows) Fail(Fault::kData, "its pages end before the last row");
  next_row_ += rows;
}

// Unpacks the next block of levels. Returns false at the end of the chunk.
bool LeafReader::NextBlock() {
  constexpr size_t kBlockEntries = 4096;
  if (block_end_ >= values_->entries()) return false;
  if (block_end_ == values_->page_end()) {
    DecodeKept();
    levels_ = {};
    levels_ = values_->SeekPage(block_end_);
    next_value_ = 0;
  }
  block_size_ = std::min(kBlockEntries, values_->page_end() - block_end_);
  const Selection block{.first = block_end_ - values_->page_first(), .size = block_size_};
  const auto unpack = [&](HybridDecoder& levels, int greatest, Buffer& buffer) {
    auto* out = buffer.Scratch<uint32_t>(kBlockEntries);
    if (greatest > 0) {
      levels.Read(block, out);
    } else {
      std::fill_n(out, block.size, 0);
    }
  };
  unpack(levels_.repetitions, leaf_.repetition_level, repetitions_);
  unpack(levels_.definitions, leaf_.defined_level, definitions_);
  block_end_ += block_size_;
  at_ = 0;
  return true;
}

// Keeps the block's entries up to `end`, and returns how many values they have.
size_t LeafReader::Keep(size_t end) {
  const std::span repetitions(repetitions_.as<uint32_t>() + at_, end - at_);
  const std::span definitions(definitions_.as<uint32_t>() + at_, end - at_);
  if (kept_.definitions.size() + definitions.size() > INT32_MAX) {
    Fail(Fault::kResources, "the lists of one batch hold more than ", INT32_MAX, " items");
  }
  kept_.repetitions.insert(kept_.repetitions.end(), repetitions.begin(), repetitions.end());
  kept_.definitions.insert(kept_.definitions.end(), definitions.begin(), definitions.end());
  size_t slots = valid_.size();
  valid_.resize(slots + definitions.size());
  uint8_t* valid = valid_.data();
  const uint32_t present = leaf_.present_level;
  const uint32_t defined = leaf_.defined_level;
  uint32_t values = 0;
  for (const uint32_t level : definitions) {
    valid[slots] = level == defined;
    slots += level >= present;
    values += level == defined;
  }
  valid_.resize(slots);
  if (value_ranges_.empty() || value_ranges_.back().second != next_value_) {
    value_ranges_.emplace_back(next_value_, next_value_);
  }
  value_ranges_.back().second += values;
  return values;
}

void LeafReader::DecodeKept() {
  if (valid_.empty()) {
    value_ranges_.clear();
    return;
  }
  Selection values;
  for (const auto& [first, end] : value_ranges_) values.size += end - first;
  Buffer offsets;
  if (value_ranges_.size() == 1) {
    values.first = value_ranges_[0].first;
  } else {
    auto* next = offsets.Scratch<uint32_t>(values.size);
    values.offsets = next;
    for (const auto& [first, end] : value_ranges_) {
      std::iota(next, next + (end - first), first);
      next += end - first;
    }
  }
  ChunkValues::Output out{.size = valid_.size()};
  if (values.size < out.size) std::ranges::copy(valid_, out.ValidityFrom(0));
  values_->Read(values, out.size, 0, out);
  pages_.push_back(values_->Finish(std::move(out)));
  valid_.clear();
  value_ranges_.clear();
}

}  // namespace tammar::internal::pq
