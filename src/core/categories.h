// The values of an ENUM, and the ways in which Arrow carries them.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/vector.h"

namespace tammar::internal {

/// The distinct names of an ENUM, in their order. A name's position is its code. Immutable.
class Categories {
 public:
  /// Throws a data error if a name occurs twice.
  explicit Categories(std::vector<std::string> names);
  Categories(const Categories&) = delete;
  Categories& operator=(const Categories&) = delete;
  ~Categories() = default;

  const std::vector<std::string>& names() const { return names_; }
  /// The names as a VARCHAR dictionary, followed by one null.
  const VectorPtr& dictionary() const { return dictionary_; }
  std::optional<int32_t> CodeOf(std::string_view name) const;

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string_view, int32_t> codes_;
  VectorPtr dictionary_;
};

/// Returns a list that keeps the order of both: the one that contains the other, or their union if
/// both are sorted alphabetically. Returns nullopt in any other case.
std::optional<std::vector<std::string>> MergeCategories(const std::vector<std::string>& a,
                                                        const std::vector<std::string>& b);

/// Arrow's ordered dictionary type does not say what its categories are. Polars puts them in the
/// field's metadata under this key, and so does Tammar.
inline constexpr const char* kCategoriesKey = "_PL_ENUM_VALUES2";
/// Writes, for each name, its length in bytes, a semicolon and the name, as in "3;low4;high".
std::string EncodeCategories(const std::vector<std::string>& names);
/// Throws a data error if `encoded` is malformed.
std::vector<std::string> DecodeCategories(std::string_view encoded);

/// The Arrow extension type "tammar.enum", which holds the codes as int32.
std::shared_ptr<arrow::DataType> EnumExtension(std::vector<std::string> names);
/// Returns null unless `type` is a "tammar.enum". The result lives as long as `type`.
const Categories* CategoriesOf(const arrow::DataType& type);

}  // namespace tammar::internal
