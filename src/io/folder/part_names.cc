#include "io/folder/part_names.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <set>

#include "core/error.h"
#include "core/random.h"

namespace tammar::internal {
namespace {

// Removes a dash and the digits after it from the end of `text`, and returns the digits.
std::string_view TakeLastNumber(std::string_view& text) {
  const size_t dash = text.find_last_not_of("0123456789");
  if (dash == std::string_view::npos || text[dash] != '-') return {};
  const std::string_view digits = text.substr(dash + 1);
  text = text.substr(0, dash);
  return digits;
}

}  // namespace

PartFileName::PartFileName(std::string_view path) {
  const std::string_view name = NameIn(path);
  std::string_view rest = name.substr(0, name.find('.', name.rfind('-')));
  const std::string_view number = TakeLastNumber(rest);
  const std::string_view channel = TakeLastNumber(rest);
  if (number.empty() || channel.empty()) return;
  prefix = rest;
  const std::string_view last = TakeLastNumber(rest);
  const std::string_view before = TakeLastNumber(rest);
  const std::string_view first = TakeLastNumber(rest);
  const std::string_view digits = first.empty() ? before : first;
  constexpr size_t kDigitsOfTime = 16;
  if (rest != "part" || digits.size() != kDigitsOfTime) return;
  int64_t micros = 0;
  std::from_chars(digits.begin(), digits.end(), micros);
  time = micros;
  if (!first.empty()) digest = last;
}

int64_t MicrosNow() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

std::string UnusedPrefix() { return Cat("part-", MicrosNow(), '-', NextRandom() % 1'000'000'000); }

std::string DigestOfColumns(std::string_view description) {
  // The digest is stored, so it is FNV-1a: the engine's hashes and std::hash may change from one
  // build to the next.
  constexpr uint64_t kOffsetBasis = 0xcbf29ce484222325;
  constexpr uint64_t kPrime = 0x100000001b3;
  uint64_t hash = kOffsetBasis;
  for (const unsigned char c : description) hash = (hash ^ c) * kPrime;
  return Cat(hash % 1'000'000'000'000);
}

std::vector<size_t> SampleOfFiles(std::span<const DataFile> files, size_t most) {
  const size_t count = std::min(most, files.size());
  std::vector<size_t> sample;
  std::set<std::string_view> digests;
  for (size_t i = 0; i < count; ++i) {
    sample.push_back(i * (files.size() - 1) / std::max<size_t>(1, count - 1));
    digests.insert(PartFileName(files[sample.back()].path).digest);
  }
  for (size_t i = 0; i < files.size(); ++i) {
    const bool is_new = digests.insert(PartFileName(files[i].path).digest).second;
    if (is_new) sample.push_back(i);
  }
  std::ranges::sort(sample);
  return sample;
}

std::string EmptySuffix(size_t level) { return Cat(".empty", level); }

bool HasEmptySuffix(std::string_view path, size_t level) {
  return NameIn(path).find(EmptySuffix(level) + '.') != std::string_view::npos;
}

}  // namespace tammar::internal
