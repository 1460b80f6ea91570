// Grapheme clusters: what a reader takes for one character, such as a letter with its accents, a
// flag, or emoji that are joined. The rules are those of Unicode's annex 29.
#pragma once

#include "expr/text.h"

namespace tammar::internal {

/// The code point of one `character`.
uint32_t DecodeCharacter(Text character);

bool IsAscii(Text text);

/// Whether the code point is an accent or another mark that combines with the one before it.
bool IsCombiningMark(uint32_t code);

/// Removes the first cluster of `text`, and returns it.
Text TakeGrapheme(Text& text);

// In text that is all ASCII, these count each byte, as DuckDB does. Elsewhere CR LF is one cluster.
int64_t CountGraphemes(Text text);
/// Like Characters, but counts clusters.
Text Graphemes(Text text, int64_t first, int64_t last);

}  // namespace tammar::internal
