// The functions that python/tammar/_dialects and src/substrait call where another engine's meaning
// depends on types, which the text does not show. Each has its dialect's name as a prefix, or
// `dialect_` if several share it. An argument called a witness is there for its type alone, and is
// never computed.
#pragma once

#include "expr/registry.h"

namespace tammar::internal {

enum class SqlDialect : uint8_t { kSpark, kPostgres, kTrino };

/// PostgreSQL's numeric has any number of places. Where no type says how many, it gets these.
inline constexpr int kNumericPlaces = 20;

inline Type NumericType() { return Type::Decimal(Type::kMaxDecimalDigits, kNumericPlaces); }
inline Type InstantType() { return Type::Timestamp(TimeUnit::kMicro, "UTC"); }

inline NodePtr TextNode(std::string text) { return ConstantNode(Value::String(std::move(text))); }
inline NodePtr IntegerNode(int64_t value) {
  return ConstantNode(Value::Integer(TypeId::kInt64, value));
}

using DialectOverload = std::function<NodePtr(SqlDialect, const Nodes&)>;

/// Adds `name` under each dialect's prefix.
void AddForDialects(Registry& registry, std::string_view name, size_t least, size_t most,
                    const DialectOverload& overload, const ScalarProperties& properties = {});

/// Gives `value`, but raises a data error with the message `problem` for a row in which `condition`
/// is false.
NodePtr CheckedNode(const NodePtr& value, const NodePtr& condition, std::string problem);

/// Converts a timestamp with a zone to UTC, the dialects' session zone. Anything else stays as it
/// is.
NodePtr InSessionZone(const NodePtr& value);

/// These return null if the dialect's cast has no translation.
NodePtr DialectCast(SqlDialect dialect, const NodePtr& value, const Type& to,
                    CastMode mode = CastMode::kStrict);
NodePtr DialectText(SqlDialect dialect, const NodePtr& value);
NodePtr FromDialectText(SqlDialect dialect, const NodePtr& text, const Type& to, CastMode mode);

/// `operation` is one of + - * / %. Both operands are integers or decimals.
NodePtr DialectDecimals(SqlDialect dialect, char operation, const NodePtr& left,
                        const NodePtr& right);

/// The quotient of two integers or decimals, rounded half away from zero to `type`.
NodePtr DecimalQuotient(const NodePtr& left, const NodePtr& right, const Type& type);

/// A finite number as `digits` times 10 to the power of `exponent`, with as few digits as tell it
/// from the other values of its type.
struct ShortestDigits {
  ShortestDigits(double value, bool is_single);

  int64_t digits = 0;
  int exponent = 0;
};

/// AddDialects calls all the others.
void AddDialects(Registry& registry);
void AddDialectArithmetic(Registry& registry);
void AddDialectCasts(Registry& registry);
void AddDialectDecimals(Registry& registry);
void AddDialectLists(Registry& registry);
void AddDialectRounding(Registry& registry);
void AddDialectTexts(Registry& registry);
void AddDialectTimes(Registry& registry);

}  // namespace tammar::internal
