#include "expr/arrow_call.h"

#include <arrow/compute/api_scalar.h>
#include <arrow/compute/exec.h>

#include "core/arrow_bridge.h"
#include "core/arrow_status.h"

namespace tammar::internal {
namespace {

namespace compute = arrow::compute;

Column Run(const std::string& function, const Column& argument,
           const compute::FunctionOptions* options) {
  InitializeArrowCompute();
  auto result = compute::CallFunction(function, {ExportColumn(argument)}, options);
  return ImportArray(Unwrap(std::move(result), Fault::kQuery).make_array());
}

Column Run(const std::string& function, const Column& argument,
           const compute::FunctionOptions& options) {
  return Run(function, argument, &options);
}

}  // namespace

Column CallArrow(const std::string& function, const Column& argument) {
  return Run(function, argument, nullptr);
}

Column ComposeCharacters(const Column& text) {
  return Run("utf8_normalize", text,
             compute::Utf8NormalizeOptions(compute::Utf8NormalizeOptions::NFC));
}

Column DecomposeCharacters(const Column& text) {
  return Run("utf8_normalize", text,
             compute::Utf8NormalizeOptions(compute::Utf8NormalizeOptions::NFD));
}

Column MatchRegex(const Column& text, const std::string& pattern) {
  return Run("match_substring_regex", text, compute::MatchSubstringOptions(pattern));
}

Column LocateRegex(const Column& text, const std::string& pattern) {
  return Run("extract_regex_span", text, compute::ExtractRegexSpanOptions(pattern));
}

Column ReplaceRegex(const Column& text, const std::string& pattern,
                    const std::string& replacement) {
  return Run("replace_substring_regex", text,
             compute::ReplaceSubstringOptions(pattern, replacement));
}

}  // namespace tammar::internal
