// Converts between Acero's declarations and Substrait plans.
//
// Arrow's library converts types and literals, and maps the standard functions. The rest is done
// here. Arrow's writer has no projections or aggregates. Its reader is unsafe for plans from the
// network: it opens the paths that a plan names, ignores a named table's filter, and checks neither
// casts nor indices.
#pragma once

#include <array>

#include "storage/acero/plans.h"
#include "substrait/fields.h"
#include "substrait/protobuf.h"
#include "substrait/refusal.h"

namespace tammar::internal::storage {

namespace proto = substrait::proto;
using substrait::Message;
using substrait::NumberField;
using substrait::TextField;

/// Functions under this URI have Arrow's names and its default options.
inline constexpr std::string_view kArrowFunctions = "urn:arrow:substrait_simple_extension_function";

struct FunctionSynonym {
  std::string_view arrow;
  std::string_view substrait;
};

/// Arrow takes the pattern as an option, and Substrait as a second argument.
inline constexpr std::array<FunctionSynonym, 4> kPatternFunctions = {
    {{"match_like", "like"},
     {"match_substring", "contains"},
     {"starts_with", "starts_with"},
     {"ends_with", "ends_with"}}};

/// Supports the nodes named_table, filter, project, aggregate, order_by and fetch. Throws a query
/// error for what Substrait cannot express.
std::string WriteSubstrait(const acero::Declaration& plan);

struct DeclaredPlan {
  /// Its leaves are named tables.
  acero::Declaration root;
  /// The names of the result's columns. It is empty if the plan gives none.
  std::vector<std::string> names;
};

/// Whether the plan declares kArrowFunctions, as every plan from WriteSubstrait does. Throws a
/// query error if the plan is too large.
bool IsForAcero(std::string_view plan);

/// Returns a table's schema, or throws.
using FindSchema = std::function<ArrowSchema(const std::string& table)>;

/// A plan may declare any of a table's columns, in any order. Throws a query error.
DeclaredPlan ReadSubstrait(std::string_view bytes, const FindSchema& find);

/// Combines one or more `operands` with the AND or OR `function`, as a balanced tree.
cp::Expression Connect(const std::string& function, std::span<const cp::Expression> operands);

}  // namespace tammar::internal::storage
