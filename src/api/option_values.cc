#include "api/option_values.h"

#include <arrow/type.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/ascii.h"
#include "core/error.h"
#include "sql/literals.h"
#include "sql/parser.h"

namespace tammar::internal {
namespace {

struct OptionText {
  static constexpr size_t kMaxShown = 6;

  std::string operator()(std::monostate /*null*/) const { return "null"; }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(int64_t number) const { return Cat(number); }
  std::string operator()(double number) const {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
  }
  std::string operator()(const std::string& text) const { return Cat('\'', text, '\''); }
  std::string operator()(const sql::OptionValue& value) const {
    return std::visit(*this, static_cast<const sql::OptionValue::variant&>(value));
  }
  std::string operator()(const sql::Option& field) const {
    return Cat((*this)(field.name), ": ", (*this)(field.value));
  }
  template <class Member>
  std::string operator()(const std::vector<Member>& members) const {
    Names shown;
    for (const Member& member : std::span(members).first(std::min(kMaxShown, members.size()))) {
      shown.push_back((*this)(member));
    }
    if (members.size() > kMaxShown) shown.emplace_back("...");
    const bool is_struct = std::is_same_v<Member, sql::Option>;
    return Cat(is_struct ? '{' : '[', JoinText(shown), is_struct ? '}' : ']');
  }
};

Type TypeOfField(const sql::Option& field) {
  const sql::Option name{"a type's name", field.value};
  const sql::Source source(TextOption(name));
  try {
    return sql::ResolveType(sql::ParseTypeName(source), source);
  } catch (const Error&) {
    // That error's position is in the type's name, and not in the user's statement.
    RejectOption(name, "one of SQL's, such as 'bigint' or 'double'");
  }
}

std::optional<std::string> HomeOf(const std::string& user) {
  const char* own = std::getenv("HOME");
  if (user.empty() && own != nullptr) return own;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> strings{};
  if (user.empty()) {
    getpwuid_r(getuid(), &entry, strings.data(), strings.size(), &found);
  } else {
    getpwnam_r(user.c_str(), &entry, strings.data(), strings.size(), &found);
  }
  return found != nullptr ? std::optional<std::string>(found->pw_dir) : std::nullopt;
}

}  // namespace

void RejectOption(const sql::Option& option, std::string_view wanted) {
  Fail(Fault::kQuery, option.name, " must be ", wanted, ", not ", OptionText()(option.value));
}

const std::string& TextOption(const sql::Option& option) {
  const auto* text = std::get_if<std::string>(&option.value);
  if (text == nullptr) RejectOption(option, "a string");
  return *text;
}

char CharacterOption(const sql::Option& option) {
  const auto* text = std::get_if<std::string>(&option.value);
  if (text == nullptr || text->size() != 1) RejectOption(option, "one ASCII character");
  return text->front();
}

bool FlagOption(const sql::Option& option) {
  if (const auto* flag = std::get_if<bool>(&option.value)) return *flag;
  const auto* number = std::get_if<int64_t>(&option.value);
  if (number == nullptr || (*number != 0 && *number != 1)) RejectOption(option, "true or false");
  return *number == 1;
}

int64_t CountOption(const sql::Option& option, int64_t least) {
  const auto* number = std::get_if<int64_t>(&option.value);
  if (number == nullptr) RejectOption(option, "a whole number");
  if (*number < least) RejectOption(option, Cat("at least ", least));
  return *number;
}

size_t ChoiceOption(const sql::Option& option, const Names& choices) {
  if (const auto* text = std::get_if<std::string>(&option.value)) {
    const auto found = std::ranges::find(choices, AsciiLower(*text));
    if (found != choices.end()) return found - choices.begin();
  }
  RejectOption(option, Cat("one of '", JoinText(choices, "', '"), '\''));
}

Names NamesOption(const sql::Option& option) {
  const auto* list = std::get_if<std::vector<sql::OptionValue>>(&option.value);
  Names names;
  for (const sql::OptionValue& name : list != nullptr ? *list : std::span(&option.value, 1)) {
    names.push_back(TextOption({Cat("a name in ", option.name), name}));
  }
  return names;
}

std::shared_ptr<arrow::Schema> TypesOption(const sql::Option& option) {
  const auto* given = std::get_if<sql::Options>(&option.value);
  if (given == nullptr) RejectOption(option, "a struct of names and types");
  arrow::FieldVector fields;
  for (const sql::Option& field : *given) {
    fields.push_back(arrow::field(field.name, TypeOfField(field).ToArrow()));
  }
  return arrow::schema(std::move(fields));
}

std::optional<sql::Option> TakeOption(sql::Options& options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &sql::Option::name);
  if (found == options.end()) return std::nullopt;
  sql::Option taken = std::move(*found);
  options.erase(found);
  return taken;
}

std::string ExpandHome(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const size_t slash = std::min(path.find('/'), path.size());
  const std::optional<std::string> home = HomeOf(path.substr(1, slash - 1));
  return home ? *home + path.substr(slash) : path;
}

}  // namespace tammar::internal
