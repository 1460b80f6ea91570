// The scalar functions, by name.
#pragma once

#include <map>

#include "expr/coercion.h"
#include "expr/properties.h"

namespace tammar::internal {

/// Binds one overload of a function to its arguments. Returns null if they do not suit it.
using Overload = std::function<NodePtr(const Nodes& args)>;

struct UnboundLambda;
/// Like Overload, for a function that takes a lambda, which is not among the `args`.
using HigherOrder = std::function<NodePtr(const Nodes& args, const UnboundLambda& lambda)>;

/// The table of built-in scalar functions. Each `names` parameter lists a function's name and its
/// aliases, separated by spaces. A function's overloads are tried in the order in which they were
/// added.
class Registry {
 public:
  static constexpr size_t kAnyCount = ~size_t{0};

  /// Returns the registry of all built-in functions. Thread-safe.
  static const Registry& Get();

  /// Adds an overload that takes from `min_args` to `max_args` arguments, and gets them uncast.
  void Add(std::string_view names, size_t min_args, size_t max_args, const Overload& overload);
  /// Adds an overload whose arguments must convert to `parameters`, and are cast to them.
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

  /// States what holds for all overloads of a function. This is required for a function that is
  /// volatile or reads the clock.
  void Declare(std::string_view names, const ScalarProperties& properties);
  const ScalarProperties& PropertiesOf(std::string_view name) const;

  /// Throws a query error for an unknown name, or if no form takes the arguments.
  NodePtr Bind(std::string_view name, const Nodes& args) const;
  NodePtr Bind(std::string_view name, const Nodes& args, const UnboundLambda& lambda) const;
  std::vector<std::string> names() const;

 private:
  struct Signature {
    size_t min_args;
    size_t max_args;
    Overload overload;
  };

  std::map<std::string, std::vector<Signature>, std::less<>> functions_;
  std::map<std::string, ScalarProperties, std::less<>> properties_;
  std::map<std::string, HigherOrder, std::less<>> higher_order_;
};

/// Binds a call of a built-in function, so that one function can be defined in terms of others.
inline NodePtr CallNode(std::string_view name, const Nodes& args) {
  return Registry::Get().Bind(name, args);
}

/// Returns the text of an argument that must be a constant string. Throws a query error that names
/// `role` if it is not.
std::string ConstantText(const NodePtr& node, std::string_view role);

/// Like ConstantText, for a constant string or a constant list of them.
std::vector<std::string> ConstantTexts(const NodePtr& node, std::string_view role);

// Each of these registers a family of functions from functions/.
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
