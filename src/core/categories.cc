#include "core/categories.h"

#include <arrow/extension_type.h>

#include <algorithm>
#include <charconv>

namespace tammar::internal {
namespace {

constexpr const char* kEnumExtensionName = "tammar.enum";
// Ceph objects store the type, so its serialized form begins with a version.
constexpr std::string_view kEnumVersion = "1:";

class EnumType final : public arrow::ExtensionType {
 public:
  explicit EnumType(std::vector<std::string> names)
      : ExtensionType(arrow::int32()), categories_(std::move(names)) {}

  const Categories& categories() const { return categories_; }
  std::string extension_name() const override { return kEnumExtensionName; }

  bool ExtensionEquals(const ExtensionType& other) const override {
    const Categories* others = CategoriesOf(other);
    return others != nullptr && others->names() == categories_.names();
  }

  std::shared_ptr<arrow::Array> MakeArray(std::shared_ptr<arrow::ArrayData> data) const override {
    return std::make_shared<arrow::ExtensionArray>(data);
  }

  std::string Serialize() const override {
    return Cat(kEnumVersion, EncodeCategories(categories_.names()));
  }

  arrow::Result<std::shared_ptr<DataType>> Deserialize(std::shared_ptr<DataType> storage,
                                                       const std::string& text) const override {
    if (storage->id() != arrow::Type::INT32 || !text.starts_with(kEnumVersion)) {
      return arrow::Status::Invalid("an ENUM is damaged, or is from a later version of Tammar");
    }
    try {
      return EnumExtension(DecodeCategories(text.substr(kEnumVersion.size())));
    } catch (const Error& error) {
      return arrow::Status::Invalid(error.what());
    }
  }

 private:
  Categories categories_;
};

// Unless the type is registered, Arrow's readers return its bare codes. Registration fails only if
// another copy of this library has done it already.
[[maybe_unused]] const arrow::Status kEnumRegistration =
    arrow::RegisterExtensionType(std::make_shared<EnumType>(std::vector<std::string>()));

bool IsSubsequence(const std::vector<std::string>& subset, const std::vector<std::string>& whole) {
  auto next = subset.begin();
  for (const std::string& name : whole) {
    if (next != subset.end() && *next == name) ++next;
  }
  return next == subset.end();
}

}  // namespace

Categories::Categories(std::vector<std::string> names) : names_(std::move(names)) {
  const auto texts = Vector::Nulls(TypeId::kString, names_.size() + 1);
  for (size_t code = 0; code < names_.size(); ++code) {
    const bool is_new = codes_.emplace(names_[code], code).second;
    if (!is_new) Fail(Fault::kData, "the category '", names_[code], "' occurs twice");
    texts->mutable_values<StringView>()[code] = texts->heap().Copy(names_[code]);
    texts->mutable_validity()[code] = 1;
  }
  texts->MarkDictionary();
  dictionary_ = texts;
}

std::optional<int32_t> Categories::CodeOf(std::string_view name) const {
  const auto found = codes_.find(name);
  return found == codes_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::vector<std::string>> MergeCategories(const std::vector<std::string>& a,
                                                        const std::vector<std::string>& b) {
  if (IsSubsequence(b, a)) return a;
  if (IsSubsequence(a, b)) return b;
  if (!std::ranges::is_sorted(a) || !std::ranges::is_sorted(b)) return std::nullopt;
  std::vector<std::string> both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

std::string EncodeCategories(const std::vector<std::string>& names) {
  std::string encoded;
  for (const std::string& name : names) encoded += Cat(name.size(), ';', name);
  return encoded;
}

std::vector<std::string> DecodeCategories(std::string_view encoded) {
  std::vector<std::string> names;
  while (!encoded.empty()) {
    size_t size = 0;
    const auto [end, error] = std::from_chars(encoded.begin(), encoded.end(), size);
    encoded.remove_prefix(end - encoded.begin());
    if (error != std::errc() || !encoded.starts_with(';') || size >= encoded.size()) {
      Fail(Fault::kData, "a list of categories is damaged");
    }
    names.emplace_back(encoded.substr(1, size));
    encoded.remove_prefix(size + 1);
  }
  return names;
}

std::shared_ptr<arrow::DataType> EnumExtension(std::vector<std::string> names) {
  return std::make_shared<EnumType>(std::move(names));
}

const Categories* CategoriesOf(const arrow::DataType& type) {
  if (type.id() != arrow::Type::EXTENSION) return nullptr;
  const auto* extension = dynamic_cast<const EnumType*>(&type);
  return extension != nullptr ? &extension->categories() : nullptr;
}

}  // namespace tammar::internal
