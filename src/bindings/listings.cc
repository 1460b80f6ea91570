// What the engine offers, by name, for the manual's generated lists.
#include "api/config.h"
#include "bindings/convert.h"
#include "bindings/module.h"
#include "expr/registry.h"
#include "ops/aggregate/aggregate.h"
#include "ops/window/functions.h"

namespace tammar::bindings {
namespace {

using Topics = std::vector<std::pair<std::string, Names>>;

Topics ScalarFunctions() {
  using namespace internal;  // NOLINT(google-build-using-namespace)
  const auto names = [](std::initializer_list<void (*)(Registry&)> families) {
    Registry registry;
    for (const auto add : families) add(registry);
    return registry.names();
  };
  return {{"Tests and choices", names({AddComparisons, AddLogic, AddMembership})},
          {"Arithmetic and bits", names({AddArithmetic, AddRounding, AddBits})},
          {"Mathematics", names({AddMath})},
          {"Text", names({AddStrings, AddConcatenation, AddSplitting, AddFormatting})},
          {"Patterns", names({AddLike, AddRegex})},
          {"Encodings and digests", names({AddEncodings, AddDigests})},
          {"Parts of times", names({AddDateParts})},
          {"Arithmetic of times", names({AddDateArithmetic, AddDateDifferences, AddDateRounding})},
          {"Making and printing times", names({AddDateMaking, AddDateFormats})},
          {"Types, enums and UUIDs", names({AddGeneral})},
          {"Lists", names({AddLists})},
          {"Structs and maps", names({AddRecords})},
          {"JSON", names({AddJson})},
          // A family that no topic has is still listed.
          {"Others", Registry::Get().names()}};
}

}  // namespace

void BindListings(nb::module_& module) {
  module.def("scalar_functions", ScalarFunctions);
  module.def("aggregate_functions", internal::AggregateFunctionNames);
  module.def("window_functions", internal::WindowFunctionNames);
  module.def("settings", internal::DescribeSettings);
}

}  // namespace tammar::bindings
