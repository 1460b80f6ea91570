// Registers ordinary C++ functions. Those with one signature share one loop, which keeps the build
// short; a function that must be inlined into its loop goes through Registry::AddRows instead.
#pragma once

#include "expr/registry.h"
#include "expr/text.h"

namespace tammar::internal {

template <class T>
inline constexpr TypeId kPlainType = TypeId::kUnknown;
template <>
inline constexpr TypeId kPlainType<bool> = TypeId::kBool;
template <>
inline constexpr TypeId kPlainType<int32_t> = TypeId::kInt32;
template <>
inline constexpr TypeId kPlainType<int64_t> = TypeId::kInt64;
template <>
inline constexpr TypeId kPlainType<double> = TypeId::kFloat64;
template <>
inline constexpr TypeId kPlainType<Text> = TypeId::kString;
template <>
inline constexpr TypeId kPlainType<std::string> = TypeId::kString;

/// Makes a kernel that calls `function` for each row, as MapRows does.
template <class Result, class... Parameters>
Kernel PlainKernel(const Type& type, Result (*function)(Parameters...)) {
  return RowKernel(type, [function](Parameters... values) { return function(values...); });
}

/// Registers `function`, whose SQL types follow from its C++ types.
template <class Result, class... Parameters>
void AddPlain(Registry& registry, std::string_view names, Result (*function)(Parameters...),
              Effect effect = Effect::kNone) {
  static_assert(((kPlainType<Result> != TypeId::kUnknown) && ... &&
                 (kPlainType<Parameters> != TypeId::kUnknown)));
  registry.AddKernel(names, {kPlainType<Parameters>...}, kPlainType<Result>,
                     PlainKernel(kPlainType<Result>, function), effect);
}

}  // namespace tammar::internal
