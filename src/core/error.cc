#include "core/error.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace tammar::internal {
namespace {

size_t EditDistanceIgnoringCase(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0];
    ++row[0];
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replace = diagonal + (lower(letter) == lower(b[j]) ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replace, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

void FailUnknown(std::string_view kind, std::string_view name, std::span<const std::string> known) {
  constexpr size_t kComparedLength = 256;
  constexpr size_t kMaxListed = 20;
  std::string message = Cat("unknown ", kind, " '", name, "'");
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, name.size() / 2) + 1;
  for (const std::string& candidate : known) {
    const size_t distance = EditDistanceIgnoringCase(name.substr(0, kComparedLength),
                                                     candidate.substr(0, kComparedLength));
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  if (nearest != nullptr) {
    message += Cat("; did you mean '", *nearest, "'?");
  } else if (!known.empty() && known.size() <= kMaxListed) {
    message += Cat("; choose from: ", JoinText(known));
  }
  throw Error(Fault::kQuery, message);
}

void FailCheck(const char* condition, const char* file, int line) {
  Fail(Fault::kEngine, "internal check failed at ", file, ':', line, ": ", condition);
}

}  // namespace tammar::internal
