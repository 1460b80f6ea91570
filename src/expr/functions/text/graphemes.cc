#include "expr/functions/text/graphemes.h"

#include <bitset>

#include "core/value.h"
#include "expr/arrow_call.h"

namespace tammar::internal {
namespace {

// Past this, only variation selectors combine.
constexpr uint32_t kEndOfMarks = 0x20000;
using CodeSet = std::bitset<kEndOfMarks>;

// Arrow's regular expressions have Unicode's categories, so one call lists the marks.
CodeSet ListCombiningMarks() {
  std::string all;
  for (uint32_t code = 0x80; code < kEndOfMarks; ++code) {
    if (code < 0xD800 || code > 0xDFFF) all += EncodeCharacter(code);
  }
  const Column found = ReplaceRegex(Value::String(all).Repeat(1), "\\PM+", "");
  CodeSet marks;
  for (Text rest = found.At<StringView>(0).view(); !rest.empty();) {
    marks.set(DecodeCharacter(TakeCharacter(rest)));
  }
  return marks;
}

// The classes by which annex 29 decides whether a cluster ends between two code points.
enum class BreakClass : uint8_t {
  kOther,
  kControl,
  kExtend,
  kJoiner,
  kPrepend,
  kPictographic,
  kRegionalIndicator,
  // Indic consonants, and the viramas that link them.
  kConsonant,
  kLinker,
  // The parts of a Hangul syllable, and whole ones without and with a trailing consonant.
  kLeading,
  kVowel,
  kTrailing,
  kOpenSyllable,
  kClosedSyllable,
};

struct CodeRange {
  uint32_t first;
  uint32_t last;
  BreakClass break_class;
};

// The ranges are sorted, for a binary search.
constexpr CodeRange kBreakClassRanges[] = {
    {0x7F, 0x9F, BreakClass::kControl},
    {0xA9, 0xA9, BreakClass::kPictographic},
    {0xAD, 0xAD, BreakClass::kControl},
    {0xAE, 0xAE, BreakClass::kPictographic},
    {0x600, 0x605, BreakClass::kPrepend},
    {0x61C, 0x61C, BreakClass::kControl},
    {0x6DD, 0x6DD, BreakClass::kPrepend},
    {0x70F, 0x70F, BreakClass::kPrepend},
    {0xE33, 0xE33, BreakClass::kExtend},
    {0xEB3, 0xEB3, BreakClass::kExtend},
    {0x1100, 0x115F, BreakClass::kLeading},
    {0x1160, 0x11A7, BreakClass::kVowel},
    {0x11A8, 0x11FF, BreakClass::kTrailing},
    {0x200B, 0x200B, BreakClass::kControl},
    {0x200C, 0x200C, BreakClass::kExtend},
    {0x200D, 0x200D, BreakClass::kJoiner},
    {0x200E, 0x200F, BreakClass::kControl},
    {0x2028, 0x202E, BreakClass::kControl},
    {0x2060, 0x206F, BreakClass::kControl},
    {0x2194, 0x21AA, BreakClass::kPictographic},
    {0x231A, 0x23FA, BreakClass::kPictographic},
    {0x25AA, 0x27BF, BreakClass::kPictographic},
    {0x2B05, 0x2B55, BreakClass::kPictographic},
    {0xA960, 0xA97C, BreakClass::kLeading},
    {0xD7B0, 0xD7C6, BreakClass::kVowel},
    {0xD7CB, 0xD7FB, BreakClass::kTrailing},
    {0xFEFF, 0xFEFF, BreakClass::kControl},
    {0xFF9E, 0xFF9F, BreakClass::kExtend},
    {0x1F000, 0x1F1E5, BreakClass::kPictographic},
    {0x1F1E6, 0x1F1FF, BreakClass::kRegionalIndicator},
    {0x1F200, 0x1F3FA, BreakClass::kPictographic},
    {0x1F3FB, 0x1F3FF, BreakClass::kExtend},
    {0x1F400, 0x1FAFF, BreakClass::kPictographic},
    {0xE0020, 0xE007F, BreakClass::kExtend},
};

// Devanagari, Bengali, Gujarati, Oriya, Telugu and Malayalam, whose blocks have one layout.
bool IsInLinkingScript(uint32_t code) {
  constexpr uint32_t kBlocks[] = {0x900, 0x980, 0xA80, 0xB00, 0xC00, 0xD00};
  return std::ranges::count(kBlocks, code & ~0x7FU) > 0;
}

BreakClass BreakClassOf(uint32_t code) {
  using enum BreakClass;
  if (code < 0x7F) return code < ' ' ? kControl : kOther;
  if (code >= 0xAC00 && code <= 0xD7A3) {
    return (code - 0xAC00) % 28 == 0 ? kOpenSyllable : kClosedSyllable;
  }
  if (IsInLinkingScript(code)) {
    const uint32_t place = code & 0x7F;
    if (place == 0x4D) return kLinker;
    if (place >= 0x15 && place <= 0x39) return kConsonant;
  }
  if (IsCombiningMark(code)) return kExtend;
  const CodeRange* range = std::ranges::lower_bound(kBreakClassRanges, code, {}, &CodeRange::last);
  return range != std::end(kBreakClassRanges) && range->first <= code ? range->break_class : kOther;
}

// The characters of one cluster so far.
class GraphemeState {
 public:
  explicit GraphemeState(BreakClass first) : base_(first), last_(first) {}

  bool ContinuesWith(BreakClass next) const {
    using enum BreakClass;
    if (last_ == kControl || next == kControl) return false;
    if (Extends(next) || last_ == kPrepend) return true;
    switch (next) {
      case kPictographic:
        return base_ == kPictographic && last_ == kJoiner;
      case kRegionalIndicator:
        return last_ == kRegionalIndicator && !is_whole_flag_;
      case kConsonant:
        return base_ == kConsonant && is_linked_;
      case kLeading:
      case kOpenSyllable:
      case kClosedSyllable:
        return last_ == kLeading;
      case kVowel:
        return last_ == kLeading || last_ == kVowel || last_ == kOpenSyllable;
      case kTrailing:
        return last_ >= kVowel;
      default:
        return false;
    }
  }

  void Add(BreakClass next) {
    is_whole_flag_ = last_ == BreakClass::kRegionalIndicator;
    is_linked_ = next == BreakClass::kLinker || (is_linked_ && Extends(next));
    if (!Extends(next)) base_ = next;
    last_ = next;
  }

 private:
  static bool Extends(BreakClass break_class) {
    return break_class == BreakClass::kExtend || break_class == BreakClass::kJoiner ||
           break_class == BreakClass::kLinker;
  }

  BreakClass base_;  // The last character that is not a mark.
  BreakClass last_;
  bool is_whole_flag_ = false;
  bool is_linked_ = false;
};

}  // namespace

uint32_t DecodeCharacter(Text character) {
  character = character.substr(0, 4);
  uint32_t code = character[0] & (character.size() == 1 ? 0x7F : 0x7F >> character.size());
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

bool IsAscii(Text text) {
  uint8_t bits = 0;
  for (const char byte : text) bits |= byte;
  return bits < 0x80;
}

bool IsCombiningMark(uint32_t code) {
  if (code < 0x300) return false;
  static const CodeSet marks = ListCombiningMarks();
  return code < kEndOfMarks ? marks[code] : code >= 0xE0100 && code <= 0xE01EF;
}

Text TakeGrapheme(Text& text) {
  const Text whole = text;
  if (text.starts_with("\r\n")) {
    text.remove_prefix(2);
  } else if (!text.empty()) {
    GraphemeState cluster(BreakClassOf(DecodeCharacter(TakeCharacter(text))));
    for (Text rest = text; !rest.empty(); text = rest) {
      const BreakClass next = BreakClassOf(DecodeCharacter(TakeCharacter(rest)));
      if (!cluster.ContinuesWith(next)) break;
      cluster.Add(next);
    }
  }
  return whole.substr(0, whole.size() - text.size());
}

int64_t CountGraphemes(Text text) {
  if (IsAscii(text)) return std::ssize(text);
  int64_t count = 0;
  for (; !text.empty(); ++count) TakeGrapheme(text);
  return count;
}

Text Graphemes(Text text, int64_t first, int64_t last) {
  if (IsAscii(text)) return Characters(text, first, last);
  int64_t at = 0;
  for (; at < first && !text.empty(); ++at) TakeGrapheme(text);
  Text rest = text;
  for (; at < last && !rest.empty(); ++at) TakeGrapheme(rest);
  return text.substr(0, text.size() - rest.size());
}

}  // namespace tammar::internal
