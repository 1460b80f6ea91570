// Each dialect accepts other texts in its casts than Tammar does. The Normalize functions check a
// text by the dialect's rules, and rewrite it in the form that Tammar's own cast reads. They return
// nullopt for a text that the dialect refuses.
#include "core/ascii.h"
#include "expr/calendar.h"
#include "expr/functions/dialects/dialect.h"
#include "expr/text.h"

namespace tammar::internal {
namespace {

using NormalizedText = std::optional<std::string>;

Text Unpadded(Text text) {
  while (!text.empty() && static_cast<uint8_t>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<uint8_t>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

Text TakeDigits(Text& text) {
  const Text digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool TakeOneOf(Text& text, Text characters) {
  const bool is_there = !text.empty() && characters.find(text[0]) != Text::npos;
  text.remove_prefix(is_there);
  return is_there;
}

NormalizedText NormalizeInteger(SqlDialect, Text text, const Type&) {
  Text rest = text;
  TakeOneOf(rest, "+-");
  const bool has_digits = !TakeDigits(rest).empty();
  return has_digits && rest.empty() ? NormalizedText(text) : std::nullopt;
}

NormalizedText NormalizeFraction(SqlDialect dialect, Text text, const Type& to) {
  // Java takes the suffixes of its literals.
  const bool may_have_suffix = dialect != SqlDialect::kPostgres && to.is_float() && text.size() > 1;
  if (may_have_suffix && Text("dDfF").find(text.back()) != Text::npos &&
      Text("0123456789.").find(text[text.size() - 2]) != Text::npos) {
    text.remove_suffix(1);
  }
  return text.find('_') == Text::npos ? NormalizedText(text) : std::nullopt;
}

NormalizedText NormalizeBoolean(SqlDialect dialect, Text text, const Type&) {
  const std::string word = AsciiLower(text);
  const auto matches = [&](Text full) {
    if (dialect == SqlDialect::kPostgres) return !word.empty() && full.starts_with(word);
    return word == full || word == full.substr(0, 1);
  };
  const bool has_yes = dialect != SqlDialect::kTrino;
  const bool has_on = dialect == SqlDialect::kPostgres && word.size() > 1;
  if (matches("true") || word == "1" || (has_yes && matches("yes")) || (has_on && matches("on"))) {
    return "true";
  }
  if (matches("false") || word == "0" || (has_yes && matches("no")) || (has_on && matches("off"))) {
    return "false";
  }
  return std::nullopt;
}

// Consumes a field of one or two digits, and returns it with two.
NormalizedText TakeField(Text& text) {
  const Text digits = TakeDigits(text);
  if (digits.empty() || digits.size() > 2) return std::nullopt;
  return std::string(2 - digits.size(), '0').append(digits);
}

NormalizedText TakeDate(SqlDialect dialect, Text& text) {
  std::string date(TakeDigits(text));
  const bool is_postgres = dialect == SqlDialect::kPostgres;
  if (is_postgres && date.size() == 8) return date.insert(6, "-").insert(4, "-");
  if (date.size() < 4) return std::nullopt;
  for (int field = 0; field < 2; ++field) {
    if (text.empty() && dialect == SqlDialect::kSpark) {
      date += "-01";
      continue;
    }
    if (!TakeOneOf(text, is_postgres ? "-/" : "-")) return std::nullopt;
    const NormalizedText digits = TakeField(text);
    if (!digits) return std::nullopt;
    date += '-' + *digits;
  }
  return date;
}

NormalizedText TakeTime(SqlDialect dialect, Text& text) {
  NormalizedText time = TakeField(text);
  if (!time || (*time >= "24" && dialect != SqlDialect::kPostgres)) return std::nullopt;
  for (int field = 0; field < 2; ++field) {
    NormalizedText digits = "00";
    if (TakeOneOf(text, ":")) digits = TakeField(text);
    if (!digits) return std::nullopt;
    *time += ':' + *digits;
  }
  Text fraction;
  if (TakeOneOf(text, ".")) fraction = TakeDigits(text);
  // PostgreSQL would round what the others cut off.
  if (fraction.size() > 6 && dialect == SqlDialect::kPostgres) return std::nullopt;
  if (!fraction.empty()) time->append(".").append(fraction.substr(0, 6));
  return time;
}

NormalizedText NormalizeDateTime(SqlDialect dialect, Text text, const Type& to) {
  NormalizedText date = TakeDate(dialect, text);
  if (!date || text.empty()) return date;
  if (!TakeOneOf(text, dialect == SqlDialect::kTrino ? " " : " T")) return std::nullopt;
  if (to.is(TypeId::kDate) && dialect == SqlDialect::kSpark) return date;
  const NormalizedText time = TakeTime(dialect, text);
  if (!time || (to.is(TypeId::kDate) && dialect == SqlDialect::kTrino)) return std::nullopt;
  const Text zone = Unpadded(text);
  const bool is_utc = zone.empty() || zone == "Z" || zone == "UTC" || zone == "GMT";
  const bool is_offset = !is_utc && (zone[0] == '+' || zone[0] == '-');
  const bool is_region = dialect == SqlDialect::kPostgres && zone.find('/') != Text::npos;
  // Trino's value would keep the zone, and the engines read names of zones differently.
  const bool is_kept = !is_utc && dialect == SqlDialect::kTrino && !to.zone().empty();
  if ((!is_utc && !is_offset && !is_region) || is_kept) {
    Fail(Fault::kData, "the time zone '", zone,
         "' in a timestamp is not supported in this dialect");
  }
  if (to.is(TypeId::kDate)) return date;
  const bool applies = !is_utc && !to.zone().empty();
  return *date + ' ' + *time + (applies ? (is_region ? " " : "") + std::string(zone) : "");
}

NormalizedText NormalizeTime(SqlDialect dialect, Text text, const Type&) {
  const NormalizedText time = TakeTime(dialect, text);
  return text.empty() ? time : std::nullopt;
}

// Counts with units, and then perhaps a time of day. The engines spread a part of a month or a week
// over the smaller units differently.
NormalizedText NormalizeInterval(SqlDialect, Text text, const Type&) {
  Text rest = text;
  while (!rest.empty()) {
    TakeOneOf(rest, "-");
    if (TakeDigits(rest).empty()) return std::nullopt;
    if (rest.starts_with(':')) break;
    const bool has_fraction = TakeOneOf(rest, ".");
    TakeDigits(rest);
    rest = Unpadded(rest);
    const Text word = rest.substr(0, rest.find_first_of(" -0123456789"));
    const std::optional<DatePart> unit = FindDatePart(word);
    if (!unit || (has_fraction && *unit < DatePart::kDay)) return std::nullopt;
    rest = Unpadded(rest.substr(word.size()));
  }
  return std::string(text);
}

auto NormalizerFor(const Type& to) -> NormalizedText (*)(SqlDialect, Text, const Type&) {
  if (to.is_integer()) return NormalizeInteger;
  if (to.is_numeric()) return NormalizeFraction;
  if (to.is(TypeId::kBool)) return NormalizeBoolean;
  if (to.is(TypeId::kDate) || to.is(TypeId::kTimestamp)) return NormalizeDateTime;
  if (to.is(TypeId::kTime)) return NormalizeTime;
  return to.is(TypeId::kInterval) ? NormalizeInterval : nullptr;
}

}  // namespace

NodePtr FromDialectText(SqlDialect dialect, const NodePtr& text, const Type& to, CastMode mode) {
  if (to.is(TypeId::kUuid)) return CastNode(text, to, mode);
  if (to.is(TypeId::kJson)) {
    return dialect == SqlDialect::kPostgres ? CastNode(text, to, mode) : nullptr;
  }
  if (to.is(TypeId::kBinary)) {
    return dialect == SqlDialect::kPostgres ? nullptr : CallNode("encode", {text});
  }
  const auto normalize = NormalizerFor(to);
  if (normalize == nullptr) return nullptr;
  const auto checked = [=](Text it) {
    NormalizedText result = normalize(dialect, Unpadded(it), to);
    if (!result && mode == CastMode::kStrict) {
      Fail(Fault::kData, "cannot cast '", Characters(it, 0, 60), "' to ", to);
    }
    return result;
  };
  return CastNode(RowNode(TypeId::kString, {text}, checked, Effect::kMayFail), to, mode);
}

}  // namespace tammar::internal
