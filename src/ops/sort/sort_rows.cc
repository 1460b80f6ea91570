// Each key is read as a sequence of 64-bit words whose unsigned order is the key's order: a word
// that separates nulls from values, and then one word for a number, two for a 128-bit integer, or
// one for every seven bytes of a string.
//
// Rows are radix-sorted by one word at a time, and only the rows that tie go on to the next word.
// So later keys, and the ends of long strings, are seldom read.
#include "ops/sort/sort_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace tammar::internal {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;
constexpr size_t kTextBytesPerWord = 7;
// The low byte of a string's word when another word follows. Otherwise it holds the word's length.
constexpr uint64_t kTextGoesOn = 8;

struct [[gnu::packed]] Entry {
  uint64_t word;
  uint32_t row;
};

template <class T>
uint64_t WordOf(const T& value, size_t index) {
  if constexpr (std::is_same_v<T, StringView>) {
    const size_t left = value.size() - index * kTextBytesPerWord;
    const char* text = value.data() + index * kTextBytesPerWord;
    if (left > kTextBytesPerWord) {
      return (__builtin_bswap64(Load<uint64_t>(text)) & ~0xFFUL) | kTextGoesOn;
    }
    uint64_t word = left;
    for (size_t i = 0; i < left; ++i) {
      word |= uint64_t{static_cast<uint8_t>(text[i])} << (56 - 8 * i);
    }
    return word;
  } else if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(value)) return UINT64_MAX;
    // Adding 0.0 turns -0.0 into 0.0, so that the two tie.
    const auto bits = std::bit_cast<uint64_t>(value + 0.0);
    return value < 0 ? ~bits : bits | kSignBit;
  } else if constexpr (std::is_same_v<T, Int128>) {
    return index == 0 ? static_cast<uint64_t>(value >> 64) ^ kSignBit
                      : static_cast<uint64_t>(value);
  } else {
    return static_cast<uint64_t>(int64_t{value}) ^ kSignBit;
  }
}

void InsertionSort(std::span<Entry> entries) {
  for (size_t i = 1; i < entries.size(); ++i) {
    const Entry entry = entries[i];
    size_t at = i;
    for (; at > 0 && entries[at - 1].word > entry.word; --at) entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

class Sorter {
 public:
  Sorter(std::span<const Column> keys, std::span<const SortOrder> orders, size_t rows,
         const RunContext& run)
      : keys_(keys), orders_(orders), run_(run), entries_(rows * sizeof(Entry)) {
    for (uint32_t row = 0; row < rows; ++row) entries_.as<Entry>()[row].row = row;
  }

  void Sort(size_t begin, size_t end) {
    Schedule({{entries_.as<Entry>() + begin, end - begin}, 0, kNullWord});
    while (!tasks_.empty()) {
      run_.CheckCancelled();
      const Task task = tasks_.back();
      tasks_.pop_back();
      Refine(task);
    }
  }

  uint32_t RowAt(size_t position) const { return entries_.as<Entry>()[position].row; }

 private:
  // The word before a key's value, which separates nulls from values.
  static constexpr int kNullWord = -1;
  static constexpr size_t kFewEntries = 24;
  static constexpr int kWideDigitBits = 11;
  static constexpr size_t kWideDigits = size_t{1} << kWideDigitBits;
  static constexpr size_t kCachedEntries = size_t{1} << 18;

  // Rows that tie on everything before word `word` of key `key`, and are yet to be sorted by it.
  struct Task {
    std::span<Entry> entries;
    uint32_t key;
    int word;
  };

  void Schedule(const Task& task) {
    if (task.entries.size() > 1 && task.key < keys_.size()) tasks_.push_back(task);
  }

  // Sorts the rows of `task` by its word, and schedules each group of ties for the next word.
  void Refine(Task task) {
    if (task.word == kNullWord && keys_[task.key].vector()->validity() == nullptr) task.word = 0;
    LoadWords(task);
    RadixSort(task.entries);
    const std::span entries = task.entries;
    for (size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
      end = begin + 1;
      while (end < entries.size() && entries[end].word == entries[begin].word) ++end;
      if (end - begin == 1) continue;
      const std::span ties = entries.subspan(begin, end - begin);
      Schedule(HasNextWord(task, ties[0]) ? Task{ties, task.key, task.word + 1}
                                          : Task{ties, task.key + 1, kNullWord});
    }
  }

  bool HasNextWord(const Task& task, const Entry& entry) const {
    const Column& key = keys_[task.key];
    if (task.word == kNullWord) return key.IsValid(entry.row);
    if (key.type().layout() == Layout::kInt128) return task.word == 0;
    return key.type().layout() == Layout::kString &&
           ((entry.word ^ FlipOf(task)) & 0xFF) == kTextGoesOn;
  }

  uint64_t FlipOf(const Task& task) const { return orders_[task.key].descending ? UINT64_MAX : 0; }

  void LoadWords(const Task& task) const {
    const Column& key = keys_[task.key];
    if (task.word == kNullWord) {
      const bool nulls_first = orders_[task.key].nulls_first;
      for (Entry& entry : task.entries) entry.word = key.IsValid(entry.row) == nulls_first;
      return;
    }
    VisitLayout(key.type().layout(), [&, flip = FlipOf(task), word = task.word]<class T>() {
      for (Entry& entry : task.entries) entry.word = WordOf(key.At<T>(entry.row), word) ^ flip;
    });
  }

  // Sorts by the highest bits that vary among the words, and then sorts within each bucket.
  void RadixSort(std::span<Entry> entries) {
    if (entries.size() <= kFewEntries) {
      InsertionSort(entries);
      return;
    }
    run_.CheckCancelled();
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    bool is_sorted = true;
    for (const Entry& entry : entries) {
      is_sorted &= entry.word >= greatest;
      least = std::min(least, uint64_t{entry.word});
      greatest = std::max(greatest, uint64_t{entry.word});
    }
    if (is_sorted) return;
    const auto bits = static_cast<int>(std::bit_width(greatest - least));
    if (bits > 8 && entries.size() >= kWideDigits && entries.size() <= kCachedEntries) {
      SortByTwoDigits(entries, least, std::max(0, bits - 2 * kWideDigitBits));
    } else {
      SortByOneDigit(entries, least, std::max(0, bits - 8));
    }
  }

  void SortByOneDigit(std::span<Entry> entries, uint64_t least, int shift) {
    std::array<uint32_t, 256> next{};
    for (const Entry& entry : entries) ++next[(entry.word - least) >> shift];
    uint32_t fullest = 0;
    for (uint32_t total = 0; uint32_t& start : next) {
      const uint32_t count = start;
      fullest = std::max(fullest, count);
      start = total;
      total += count;
    }
    auto* scratch = scratch_.Scratch<Entry>(entries.size());
    for (const Entry& entry : entries) scratch[next[(entry.word - least) >> shift]++] = entry;
    std::copy_n(scratch, entries.size(), entries.data());
    if (shift == 0) return;
    if (fullest <= kFewEntries) {
      InsertionSort(entries);
      return;
    }
    for (uint32_t begin = 0; const uint32_t end : next) {
      if (end - begin > 1) RadixSort(entries.subspan(begin, end - begin));
      begin = end;
    }
  }

  // Sorts by the 22 highest bits that vary, in two passes with the lower digit first. That leaves
  // few ties, and has no branch to mispredict.
  void SortByTwoDigits(std::span<Entry> entries, uint64_t least, int shift) {
    const auto top = [=](const Entry& entry) { return (entry.word - least) >> shift; };
    Buffer counts = Buffer::Zeroed(2 * kWideDigits * sizeof(uint32_t));
    auto* low = counts.as<uint32_t>();
    uint32_t* high = low + kWideDigits;
    for (const Entry& entry : entries) {
      ++low[top(entry) % kWideDigits];
      ++high[top(entry) / kWideDigits];
    }
    std::exclusive_scan(low, low + kWideDigits, low, 0U);
    std::exclusive_scan(high, high + kWideDigits, high, 0U);
    const std::span scratch(scratch_.Scratch<Entry>(entries.size()), entries.size());
    for (const Entry& entry : entries) scratch[low[top(entry) % kWideDigits]++] = entry;
    for (const Entry& entry : scratch) entries[high[top(entry) / kWideDigits]++] = entry;
    if (shift == 0) return;
    for (size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
      end = begin + 1;
      while (end < entries.size() && top(entries[end]) == top(entries[begin])) ++end;
      if (end - begin > 1) RadixSort(entries.subspan(begin, end - begin));
    }
  }

  std::span<const Column> keys_;
  std::span<const SortOrder> orders_;
  const RunContext& run_;
  Buffer entries_;
  Buffer scratch_;
  std::vector<Task> tasks_;
};

}  // namespace

std::vector<SortOrder> OrdersOf(std::span<const SortKey> keys) {
  std::vector<SortOrder> orders;
  for (const SortKey& key : keys) orders.push_back({key.descending, key.nulls_first});
  return orders;
}

std::shared_ptr<Indices> SortSegments(std::span<const Column> keys,
                                      std::span<const SortOrder> orders,
                                      std::span<const uint32_t> offsets, const RunContext& run) {
  const size_t rows = offsets.back();
  Sorter sorter(keys, orders, rows, run);
  for (size_t i = 1; i < offsets.size(); ++i) sorter.Sort(offsets[i - 1], offsets[i]);
  auto order = Indices::Make(rows);
  for (size_t i = 0; i < rows; ++i) order->data()[i] = sorter.RowAt(i);
  return order;
}

}  // namespace tammar::internal
