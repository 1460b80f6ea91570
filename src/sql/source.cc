#include "sql/source.h"

#include <algorithm>

#include "sql/secrets.h"

namespace tammar::internal::sql {
namespace {

/// How much of a long line is shown on each side of an error's place.
constexpr size_t kContextBytes = 60;

bool ContinuesCharacter(char byte) { return (byte & 0xc0) == 0x80; }

int CountCharacters(std::string_view text) {
  return static_cast<int>(text.size() - std::ranges::count_if(text, ContinuesCharacter));
}

/// The start of the character that `at` is in.
size_t CharacterStart(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && ContinuesCharacter(text[at])) --at;
  return at;
}

/// The text from `begin` to `end`, with spaces for control characters. A secret that began earlier
/// is left out, and `shows_earlier` says whether anything stands for it.
std::string Printable(std::string_view text, size_t begin, size_t end,
                      const std::vector<ast::Span>& secrets, bool shows_earlier) {
  std::string shown;
  auto secret = std::ranges::upper_bound(secrets, begin, {}, &ast::Span::end);
  for (size_t at = begin; at < end;) {
    if (secret != secrets.end() && secret->begin <= at) {
      if (shows_earlier || secret->begin == at) shown += kHidden;
      at = secret->end;
      ++secret;
      continue;
    }
    const auto byte = static_cast<uint8_t>(text[at]);
    const bool is_wide_control = byte == 0xc2 && at + 1 < end && (text[at + 1] & 0xe0) == 0x80;
    shown += byte < ' ' || byte == 0x7f || is_wide_control ? ' ' : text[at];
    at += is_wide_control ? 2 : 1;
  }
  return shown;
}

}  // namespace

std::string Source::Excerpt(ast::Span span) const {
  const size_t end = CharacterStart(text(), std::min<size_t>(span.end, span.begin + kContextBytes));
  return Printable(text(), span.begin, end, FindSecrets(text()), true) +
         (end < span.end ? "..." : "");
}

Error Source::ErrorAt(ast::Span span, const std::string& problem, Fault fault) const {
  const std::string_view all = text();
  const size_t at = std::min<size_t>(span.begin, all.size());
  const std::string_view before = all.substr(0, at);
  const size_t line_begin = before.rfind('\n') + 1;
  const size_t line_end = std::min(all.find_first_of("\r\n", at), all.size());
  const Position position{1 + static_cast<int>(std::ranges::count(before, '\n')),
                          1 + CountCharacters(before.substr(line_begin))};

  const size_t begin = at - line_begin > kContextBytes
                           ? std::max(line_begin, CharacterStart(all, at - kContextBytes))
                           : line_begin;
  const size_t end = CharacterStart(all, std::min(line_end, at + kContextBytes));
  const std::vector<ast::Span> secrets = FindSecrets(all);
  const std::string left =
      (begin > line_begin ? "..." : "") + Printable(all, begin, at, secrets, true);
  const std::string right = Printable(all, at, end, secrets, false) + (end < line_end ? "..." : "");
  return {fault,
          Cat(problem, " (line ", position.line, ", column ", position.column, ")\n", left, right,
              "\n", std::string(CountCharacters(left), ' '), "^"),
          position};
}

}  // namespace tammar::internal::sql
