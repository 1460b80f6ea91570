// The scalar functions, by name.
#pragma once

#include <map>

#include "expr/coercion.h"
#include "expr/properties.h"

namespace tammar::internal {

/// Binds one form of a function to its arguments; null if they do not suit it.
using Overload = std::function<NodePtr(const Nodes& args)>;

struct UnboundLambda;
/// The same for a function that takes a lambda, which is not among the `args`.
using HigherOrder = std::function<NodePtr(const Nodes& args, const UnboundLambda& lambda)>;

/// `names` always lists a function's name and aliases, with spaces between them. A function's
/// forms are tried in the order in which they were added.
class Registry {
 public:
  static constexpr size_t kAnyCount = ~size_t{0};

  /// Every built-in function. Thread-safe.
  static const Registry& Get();

  /// A form that takes from `least` to `most` arguments, as they are.
  void Add(std::string_view names, size_t least, size_t most, const Overload& overload);
  /// A form that takes what converts to `parameters`, and gets it converted.
  void Add(std::string_view names, std::vector<Type> parameters, Overload overload);
  void AddKernel(std::string_view names, std::vector<Type> parameters, const Type& result,
                 Kernel kernel, Effect effect = Effect::kNone);
  /// See MapRows.
  template <class Function>
  void AddRows(std::string_view names, std::vector<Type> parameters, const Type& result,
               Function function, Effect effect = Effect::kNone) {
    AddKernel(names, std::move(parameters), result, RowKernel(result, function), effect);
  }
  void AddHigherOrder(std::string_view names, const HigherOrder& function);

  /// States what holds for all forms of a function. A volatile one, or one that reads the clock,
  /// must do so.
  void Declare(std::string_view names, const ScalarProperties& properties);
  const ScalarProperties& PropertiesOf(std::string_view name) const;

  /// Throws a query error for an unknown name, or if no form takes the arguments.
  NodePtr Bind(std::string_view name, const Nodes& args) const;
  NodePtr Bind(std::string_view name, const Nodes& args, const UnboundLambda& lambda) const;
  std::vector<std::string> names() const;

 private:
  struct Form {
    size_t least;
    size_t most;
    Overload overload;
  };

  std::map<std::string, std::vector<Form>, std::less<>> functions_;
  std::map<std::string, ScalarProperties, std::less<>> properties_;
  std::map<std::string, HigherOrder, std::less<>> higher_order_;
};

/// For functions that are defined by others.
inline NodePtr CallNode(std::string_view name, const Nodes& args) {
  return Registry::Get().Bind(name, args);
}

/// The text of an argument that must be a constant string. Throws a query error that names `role`.
std::string ConstantText(const NodePtr& node, std::string_view role);

/// As ConstantText, for a constant string or a constant list of them.
std::vector<std::string> ConstantTexts(const NodePtr& node, std::string_view role);

// One for each file in functions/.
void AddArithmetic(Registry& registry);
void AddBits(Registry& registry);
void AddComparisons(Registry& registry);
void AddConcatenation(Registry& registry);
void AddDateArithmetic(Registry& registry);
void AddDateDifferences(Registry& registry);
void AddDateFormats(Registry& registry);
void AddDateMaking(Registry& registry);
void AddDateParts(Registry& registry);
void AddDateRounding(Registry& registry);
void AddDigests(Registry& registry);
void AddEncodings(Registry& registry);
void AddFormatting(Registry& registry);
void AddGeneral(Registry& registry);
void AddJson(Registry& registry);
void AddLike(Registry& registry);
void AddLists(Registry& registry);
void AddLogic(Registry& registry);
void AddMath(Registry& registry);
void AddMembership(Registry& registry);
void AddRecords(Registry& registry);
void AddRegex(Registry& registry);
void AddRounding(Registry& registry);
void AddSplitting(Registry& registry);
void AddStrings(Registry& registry);

}  // namespace tammar::internal
