// Once its nulls are set aside, each key is read as a sequence of 64-bit words whose unsigned order
// is the key's order: one word for a number, two for a 128-bit integer, or one for every seven
// bytes of a string.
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
  // Rows that tie keep the order that they have in `start`.
  Sorter(std::span<const Column> keys, std::span<const SortOrder> orders, const Indices& start,
         const RunContext& run)
      : keys_(keys), orders_(orders), run_(run), entries_(start.size() * sizeof(Entry)) {
    for (size_t i = 0; i < start.size(); ++i) entries_.as<Entry>()[i].row = start[i];
  }

  void Sort(size_t begin, size_t end) {
    Schedule({{entries_.as<Entry>() + begin, end - begin}, 0, 0});
    while (!tasks_.empty()) {
      run_.CheckCancelled();
      const Task task = tasks_.back();
      tasks_.pop_back();
      Refine(task);
    }
  }

  uint32_t RowAt(size_t position) const { return entries_.as<Entry>()[position].row; }

 private:
  static constexpr size_t kFewEntries = 24;
  static constexpr int kWideDigitBits = 11;
  static constexpr size_t kWideDigits = size_t{1} << kWideDigitBits;
  static constexpr size_t kCachedEntries = size_t{1} << 18;

  // Rows that tie on everything before word `word` of key `key`, and are yet to be sorted by it.
  struct Task {
    std::span<Entry> entries;
    uint32_t key;
    uint32_t word;
  };

  void Schedule(const Task& task) {
    if (task.entries.size() > 1 && task.key < keys_.size()) tasks_.push_back(task);
  }

  // Sorts the rows of `task` by its word, and schedules each group of ties for the next word.
  void Refine(Task task) {
    const Column& key = keys_[task.key];
    if (task.word == 0 && key.vector()->validity() != nullptr) task.entries = SetNullsAside(task);
    const std::span entries = task.entries;
    LoadWords(task);
    RadixSort(entries);
    const Layout layout = key.type().layout();
    const bool has_next_word = layout == Layout::kInt128 && task.word == 0;
    if (task.key + 1 == keys_.size() && layout != Layout::kString && !has_next_word) return;
    for (size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
      end = begin + 1;
      while (end < entries.size() && entries[end].word == entries[begin].word) ++end;
      if (end - begin == 1) continue;
      const std::span ties = entries.subspan(begin, end - begin);
      const bool text_goes_on =
          layout == Layout::kString && ((ties[0].word ^ FlipOf(task)) & 0xFF) == kTextGoesOn;
      Schedule(has_next_word || text_goes_on ? Task{ties, task.key, task.word + 1}
                                             : Task{ties, task.key + 1, 0});
    }
  }

  // Moves the rows whose key is null to their end of the task, and schedules them for the next key.
  // Returns the others. Both keep their order.
  std::span<Entry> SetNullsAside(const Task& task) {
    const Column& key = keys_[task.key];
    const std::span entries = task.entries;
    const bool nulls_first = orders_[task.key].nulls_first;
    auto* later = scratch_.Scratch<uint32_t>(entries.size());
    size_t early = 0;
    // Each row is written to both sides, because a branch would be mispredicted.
    for (size_t i = 0; i < entries.size(); ++i) {
      const uint32_t row = entries[i].row;
      entries[early].row = row;
      later[i - early] = row;
      early += key.IsValid(row) == nulls_first ? 0 : 1;
    }
    for (size_t i = early; i < entries.size(); ++i) entries[i].row = later[i - early];
    Schedule({nulls_first ? entries.first(early) : entries.subspan(early), task.key + 1, 0});
    return nulls_first ? entries.subspan(early) : entries.first(early);
  }

  uint64_t FlipOf(const Task& task) const { return orders_[task.key].descending ? UINT64_MAX : 0; }

  void LoadWords(const Task& task) const {
    const Column& key = keys_[task.key];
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

// Sorts each segment of `rows`, in place.
void SortInPlace(std::span<const Column> keys, std::span<const SortOrder> orders,
                 std::span<const uint32_t> offsets, Indices& rows, const RunContext& run) {
  Sorter sorter(keys, orders, rows, run);
  for (size_t i = 1; i < offsets.size(); ++i) sorter.Sort(offsets[i - 1], offsets[i]);
  for (size_t i = 0; i < rows.size(); ++i) rows.data()[i] = sorter.RowAt(i);
}

// Returns the rows in the order of `key`, if it is an integer that seldom changes from one row to
// the next. Then only the first row of each stretch has to be sorted. Otherwise returns null.
std::shared_ptr<Indices> SortByStretches(const Column& key, SortOrder order,
                                         const RunContext& run) {
  constexpr size_t kMinAverageRows = 64;
  if (key.type().layout() != Layout::kInt64 || key.vector()->validity() != nullptr) return nullptr;
  std::vector<uint32_t> starts;
  for (uint32_t row = 0; row < key.size(); ++row) {
    if (row > 0 && key.At<int64_t>(row) == key.At<int64_t>(row - 1)) continue;
    starts.push_back(row);
    if (starts.size() * kMinAverageRows > key.size()) return nullptr;
  }
  const Column heads = key.Select(Indices::Copy(starts));
  const IndicesPtr stretches = SortRows({&heads, 1}, {&order, 1}, heads.size(), run);
  starts.push_back(key.size());
  auto rows = Indices::Make(key.size());
  uint32_t* out = rows->data();
  for (const uint32_t stretch : *stretches) {
    const size_t size = starts[stretch + 1] - starts[stretch];
    std::iota(out, out + size, starts[stretch]);
    out += size;
  }
  return rows;
}

}  // namespace

std::vector<SortOrder> OrdersOf(std::span<const SortKey> keys) {
  std::vector<SortOrder> orders;
  for (const SortKey& key : keys) orders.push_back({key.descending, key.nulls_first});
  return orders;
}

std::shared_ptr<Indices> SortSegments(std::span<const Column> keys,
                                      std::span<const SortOrder> orders,
                                      std::span<const uint32_t> offsets, const RunContext& run) {
  auto rows = Indices::Make(offsets.back());
  std::iota(rows->begin(), rows->end(), 0);
  SortInPlace(keys, orders, offsets, *rows, run);
  return rows;
}

// If the rows start in the order of the last key, a stable sort by the other keys gives the same
// result, without a look at each tie. That pays when the last key seldom changes, like the origin
// that the sort operators append.
std::shared_ptr<Indices> SortRows(std::span<const Column> keys, std::span<const SortOrder> orders,
                                  size_t rows, const RunContext& run) {
  TAMMAR_CHECK(keys.empty() || keys.back().size() == rows);
  const std::array<uint32_t, 2> whole = {0, static_cast<uint32_t>(rows)};
  auto order =
      keys.size() > 1 ? SortByStretches(keys.back(), orders[keys.size() - 1], run) : nullptr;
  if (!order) return SortSegments(keys, orders, whole, run);
  SortInPlace(keys.first(keys.size() - 1), orders, whole, *order, run);
  return order;
}

}  // namespace tammar::internal
