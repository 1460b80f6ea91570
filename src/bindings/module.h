// The extension module tammar._core, with a function for each subject. The bindings only convert:
// python/tammar checks the arguments' types, and src/api does the work.
#pragma once

#include <nanobind/nanobind.h>

namespace tammar::bindings {

namespace nb = nanobind;

void BindAggregates(nb::module_& module);
void BindClouds(nb::module_& module);
void BindCluster(nb::module_& module);
void BindExpressions(nb::module_& module);
void BindFileOptions(nb::module_& module);
void BindFlightServer(nb::module_& module);
void BindForeign(nb::module_& module);
void BindLakes(nb::module_& module);
void BindListings(nb::module_& module);
void BindNodes(nb::module_& module);
void BindOrdered(nb::module_& module);
void BindPatterns(nb::module_& module);
void BindSql(nb::module_& module);
void BindStorage(nb::module_& module);
void BindStreams(nb::module_& module);
void BindTimeWindows(nb::module_& module);
void BindWatching(nb::module_& module);
void BindWriting(nb::module_& module);

}  // namespace tammar::bindings
