// Converts between Acero's declarations and Substrait plans.
//
// Arrow converts types and literals, and maps the standard functions. The rest is done here:
// Arrow writes no projection or aggregate, and its reader opens the paths that a plan names,
// ignores a named table's filter, leaves casts unchecked and does not check indices.
#pragma once

#include "storage/acero.h"

namespace tammar::internal::storage {

inline constexpr size_t kMaxPlanBytes = size_t{1} << 20;
/// Of relations and expressions together.
inline constexpr int kMaxPlanDepth = 200;

/// Takes named_table, filter, project, aggregate, order_by and fetch. Throws a query error for
/// what Substrait cannot say.
std::string WriteSubstrait(const acero::Declaration& plan);

struct DeclaredPlan {
  /// Its leaves are named tables.
  acero::Declaration root;
  /// Of the result's columns; empty if the plan has none.
  std::vector<std::string> names;
};

/// Gives a table's schema, or throws.
using FindSchema = std::function<ArrowSchema(const std::string& table)>;

/// A plan may declare any of a table's columns, in any order. Throws a query error.
DeclaredPlan ReadSubstrait(std::string_view bytes, const FindSchema& find);

/// The AND or OR of `operands`, at least one, as a tree of the least depth.
cp::Expression Connect(const std::string& function, std::span<const cp::Expression> operands);

}  // namespace tammar::internal::storage
