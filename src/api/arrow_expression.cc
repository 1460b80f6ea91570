// Translates the expressions of Arrow's compute and dataset libraries.
#include <arrow/array/util.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/api_scalar.h>
#include <arrow/compute/cast.h>
#include <arrow/compute/expression.h>

#include "api/access.h"
#include "core/arrow_status.h"

namespace tammar {
namespace {

namespace compute = arrow::compute;
using ArrowCall = compute::Expression::Call;

const std::map<std::string, std::string> kArrowFunctions = {{"equal", "="},
                                                            {"not_equal", "<>"},
                                                            {"less", "<"},
                                                            {"less_equal", "<="},
                                                            {"greater", ">"},
                                                            {"greater_equal", ">="},
                                                            {"and_kleene", "and"},
                                                            {"or_kleene", "or"},
                                                            {"invert", "not"},
                                                            {"is_valid", "is_not_null"},
                                                            {"is_nan", "isnan"},
                                                            {"add", "+"},
                                                            {"subtract", "-"},
                                                            {"multiply", "*"},
                                                            {"divide", "//"},
                                                            {"negate", "neg"},
                                                            {"abs", "abs"},
                                                            {"coalesce", "coalesce"},
                                                            {"utf8_lower", "lower"},
                                                            {"utf8_upper", "upper"},
                                                            {"utf8_length", "length"},
                                                            {"year", "year"},
                                                            {"month", "month"},
                                                            {"day", "day"},
                                                            {"hour", "hour"},
                                                            {"minute", "minute"},
                                                            {"second", "second"}};

const std::map<std::string, std::string> kArrowTextTests = {
    {"starts_with", "starts_with"}, {"ends_with", "ends_with"}, {"match_substring", "contains"}};

template <class Options>
const Options& ArrowOptions(const ArrowCall& call) {
  const auto* options = dynamic_cast<const Options*>(call.options.get());
  if (options == nullptr || call.arguments.size() != 1) {
    internal::Fail(Fault::kQuery, "Arrow's '", call.function_name, "' lacks its options or value");
  }
  return *options;
}

// Unlike SQL's IN, Arrow's is_in is never null, and a null can be a member.
Expression ArrowIsIn(const Expression& value, const compute::SetLookupOptions& options) {
  std::vector<Expression> members;
  bool has_null = false;
  for (const auto& chunk : options.value_set.chunks()) {
    has_null = has_null || chunk->null_count() > 0;
    for (int64_t i = 0; i < chunk->length(); ++i) {
      if (chunk->IsValid(i)) members.push_back(Lit(chunk->Slice(i, 1)));
    }
  }
  const auto nulls = options.GetNullMatchingBehavior();
  if (nulls != compute::SetLookupOptions::MATCH && nulls != compute::SetLookupOptions::SKIP) {
    internal::Fail(Fault::kQuery, "Arrow's 'is_in' is supported if it matches or skips nulls");
  }
  const Expression is_member = value.IsIn(members);
  const bool matches_null = has_null && nulls == compute::SetLookupOptions::MATCH;
  return matches_null ? value.IsNull() || is_member : value.IsNotNull() && is_member;
}

Expression TranslateArrowCall(const ArrowCall& call, const std::vector<Expression>& args) {
  std::string name = call.function_name;
  if (name.ends_with("_checked")) name.resize(name.rfind('_'));
  if (const auto found = kArrowFunctions.find(name); found != kArrowFunctions.end()) {
    return Function(found->second, args);
  }
  if (const auto found = kArrowTextTests.find(name); found != kArrowTextTests.end()) {
    const auto& options = ArrowOptions<compute::MatchSubstringOptions>(call);
    const auto folded = [&](const Expression& text) {
      return options.ignore_case ? text.str().ToLowercase() : text;
    };
    return Function(found->second, {folded(args[0]), folded(options.pattern)});
  }
  if (name == "is_in") {
    const auto& options = ArrowOptions<compute::SetLookupOptions>(call);
    return ArrowIsIn(args[0], options);
  }
  if (name == "cast") {
    const ArrowType type = ArrowOptions<compute::CastOptions>(call).to_type.GetSharedPtr();
    return args[0].Cast(type);
  }
  if (name == "is_null") {
    const bool nan_is_null = call.options && ArrowOptions<compute::NullOptions>(call).nan_is_null;
    const Expression is_null = Function("is_null", args);
    return nan_is_null ? is_null || Function("isnan", args) : is_null;
  }
  internal::Fail(Fault::kQuery, "Arrow's function '", call.function_name,
                 "' is not supported; write the expression in SQL");
}

Expression TranslateArrow(const compute::Expression& expression, int depth) {
  if (depth > internal::Expr::kMaxDepth) {
    internal::Fail(Fault::kQuery, "an Arrow expression may be ", internal::Expr::kMaxDepth,
                   " levels deep");
  }
  if (const ArrowCall* call = expression.call()) {
    std::vector<Expression> args;
    args.reserve(call->arguments.size());
    for (const auto& argument : call->arguments) {
      args.push_back(TranslateArrow(argument, depth + 1));
    }
    return TranslateArrowCall(*call, args);
  }
  const arrow::Datum* literal = expression.literal();
  if (literal != nullptr && literal->is_scalar()) {
    return Lit(internal::Unwrap(arrow::MakeArrayFromScalar(*literal->scalar(), 1)));
  }
  const arrow::FieldRef* field = expression.field_ref();
  if (field == nullptr || field->name() == nullptr) {
    internal::Fail(Fault::kQuery, "an Arrow expression can only refer to whole columns by name");
  }
  return Col(*field->name());
}

}  // namespace

Expression FromArrowExpression(const compute::Expression& expression) {
  return TranslateArrow(expression, 1);
}

}  // namespace tammar
