// One call of a function in a plan, as the code that translates it sees it.
#pragma once

#include <functional>

#include "plan/rewrite.h"
#include "substrait/extensions.h"

namespace tammar::internal::substrait {

using Choices = std::initializer_list<std::string_view>;

/// A mapping takes the enum arguments and options that it understands, with Choose. Finish refuses
/// any that are left, so none is ever ignored. All methods throw query errors.
class Invocation {
 public:
  Declared function;
  Producer producer = Producer::kOther;
  Exprs args;
  /// The enum arguments. They are in upper case, as are the options' values.
  std::vector<std::string> enums;
  /// Each option's values, the preferred one first.
  std::map<std::string, std::vector<std::string>> options;
  /// The type that the plan states for the result. Unknown if it states none.
  Type stated;
  /// Returns the type of an expression over the arguments.
  std::function<Type(const ExprPtr&)> type_of;

  const ExprPtr& operator[](size_t index) const { return args.at(index); }
  Type TypeAt(size_t index) const { return type_of(args.at(index)); }
  /// Casts `value` to `type`, unless it already has that type.
  ExprPtr As(const ExprPtr& value, const Type& type) const;
  /// Returns the value of an argument that must be a constant, and not null.
  Value ConstantAt(size_t index, const Type& type) const;

  /// Takes the option `name`, and returns its first preference that is in `supported`. Without the
  /// option, it takes an enum argument that is in `supported`, since versions of Substrait differ
  /// in which form a choice has. With neither, it returns the first of `supported`.
  std::string_view Choose(const std::string& name, Choices supported);
  /// Must be called last. Refuses what Choose has not taken, and gives `value` the stated type.
  ExprPtr Finish(const ExprPtr& value) const;

  [[noreturn]] void RefuseWith(std::string_view what) const;
};

/// How the calls of some functions are translated into expressions.
struct FunctionMapping {
  static constexpr size_t kAny = SIZE_MAX;

  /// The functions' names, with spaces between them.
  std::string_view names;
  size_t min_args;
  size_t max_args;
  std::function<ExprPtr(Invocation&)> make;
};

/// Maps a call to the engine's `function`, with the same arguments.
std::function<ExprPtr(Invocation&)> SameAs(std::string function);

/// Returns the first of `mappings` that fits the call's name and number of arguments, or null.
template <class Entry>
const Entry* FindMapping(const std::vector<Entry>& mappings, const Invocation& call) {
  const std::string word = Cat(' ', call.function.name, ' ');
  const auto found = std::ranges::find_if(mappings, [&](const Entry& entry) {
    return call.args.size() >= entry.min_args && call.args.size() <= entry.max_args &&
           Cat(' ', entry.names, ' ').find(word) != std::string::npos;
  });
  return found == mappings.end() ? nullptr : &*found;
}

[[noreturn]] void RefuseFunction(const Invocation& call);

// Shorthands for the many small trees that the mappings build.
inline ExprPtr IntLiteral(Int128 number, const Type& type = TypeId::kInt32) {
  return Literal(Value::Integer(type, number));
}
inline ExprPtr TextLiteral(std::string text) { return Literal(Value::String(std::move(text))); }
inline ExprPtr BoolLiteral(bool truth) { return Literal(Value::Bool(truth)); }
inline ExprPtr NullLiteral() { return Literal(Value()); }
inline ExprPtr Not(ExprPtr test) { return Call("not", {std::move(test)}); }
inline ExprPtr If(ExprPtr test, ExprPtr then, ExprPtr otherwise) {
  return Call("case", {std::move(test), std::move(then), std::move(otherwise)});
}
/// Gives `value`, but raises a data error in a row for which `test` is false.
inline ExprPtr FailUnless(ExprPtr test, ExprPtr value, std::string problem) {
  return Call("dialect_expect",
              {std::move(value), std::move(test), TextLiteral(std::move(problem))});
}

}  // namespace tammar::internal::substrait
