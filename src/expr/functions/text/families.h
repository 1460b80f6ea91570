// The parts of the families of text functions that have a file of their own.
#pragma once

#include "expr/registry.h"

namespace tammar::internal {

void AddGlob(Registry& registry);
void AddPaths(Registry& registry);
void AddQuantities(Registry& registry);
void AddSimilarities(Registry& registry);
void AddUnicode(Registry& registry);

}  // namespace tammar::internal
