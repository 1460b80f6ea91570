#include "sql/secrets.h"

#include <algorithm>

#include "core/ascii.h"

namespace tammar::internal::sql {
namespace {

using Words = std::initializer_list<std::string_view>;

bool Mentions(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](auto word) { return text.find(word) != text.npos; });
}

bool IsSecretName(std::string_view name) {
  const Words endings = {"key", "keyid", "key_id", "key-id"};
  return Mentions(name, {"secret", "token", "credential", "passw", "pwd", "signature", "cookie",
                         "endpoint"}) ||
         (Mentions(name, {"auth"}) && !name.ends_with("author")) ||
         std::ranges::any_of(endings, [&](auto ending) { return name.ends_with(ending); }) ||
         name == "sig" || name == "pass" || name == "pin";
}

/// Where the first of `stops` is, from `at` on, or else the end.
uint32_t UpTo(std::string_view text, size_t at, std::string_view stops) {
  return std::min(text.find_first_of(stops, at), text.size());
}

/// Where the first byte that is none of `skipped` is, from `at` on, or else the end.
uint32_t Past(std::string_view text, size_t at, std::string_view skipped) {
  return std::min(text.find_first_not_of(skipped, at), text.size());
}

/// A string that is not closed lasts to the end.
std::vector<ast::Span> InsidesOfStrings(std::string_view text) {
  std::vector<ast::Span> spans;
  for (uint32_t quote = UpTo(text, 0, "'"); quote + 1 < text.size();) {
    const uint32_t end = UpTo(text, quote + 1, "'");
    if (end > quote + 1) spans.push_back({quote + 1, end});
    quote = UpTo(text, end + 1, "'");
  }
  return spans;
}

/// The password of a `user:password@host` that begins at `at`. Empty if there is none.
ast::Span PasswordAt(std::string_view text, size_t at) {
  constexpr size_t kLongestPassword = 512;
  const uint32_t colon = UpTo(text, at, "/:@ \t\r\n");
  if (!text.substr(colon).starts_with(':')) return {};
  const std::string_view rest = text.substr(colon + 1, kLongestPassword + 1);
  const size_t digits = rest.find_first_not_of("0123456789");
  const bool is_port = digits > 0 && digits < rest.size() && rest[digits] == '/';
  const uint32_t size = UpTo(rest, 0, "@ \t\r\n");
  if (is_port || !rest.substr(size).starts_with('@')) return {};
  return {colon + 1, colon + 1 + size};
}

/// The value of a `name=value` that begins at `at`. Empty unless the name suggests a secret.
ast::Span SecretValueAt(std::string_view text, size_t at) {
  const size_t sign = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-", at);
  if (sign == text.npos || text[sign] != '=' || !IsSecretName(text.substr(at, sign - at))) {
    return {};
  }
  return {static_cast<uint32_t>(sign + 1), UpTo(text, sign + 1, "&;'\" \t\r\n")};
}

/// The insides of strings, and what follows an option with a secret's name if that has no quotes.
std::vector<ast::Span> SecretsOfAttach(std::string_view text) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789_";
  std::vector<ast::Span> spans;
  for (uint32_t at = 0; at < text.size();) {
    if (text[at] == '\'') {
      const uint32_t end = UpTo(text, at + 1, "'");
      if (end > at + 1) spans.push_back({at + 1, end});
      at = end + 1;
      continue;
    }
    const uint32_t word_end = Past(text, at, kLetters);
    const bool is_secret = IsSecretName(text.substr(at, word_end - at));
    at = is_secret ? Past(text, word_end, "\"= \t\r\n") : std::max(at + 1, word_end);
    const uint32_t end = is_secret ? UpTo(text, at, "',);") : at;
    if (end > at) spans.push_back({at, end});
    at = end;
  }
  return spans;
}

}  // namespace

std::vector<ast::Span> FindSecrets(std::string_view text) {
  const std::string lower = AsciiLower(text);
  const bool names_secret = Mentions(lower, {"secret", "passw", "credential", "_token", "accesskey",
                                             "access_key", "apikey", "api_key"});
  if (Mentions(lower, {"attach"}) && (names_secret || Mentions(lower, {"token", "key"}))) {
    return SecretsOfAttach(lower);
  }
  if (names_secret) return InsidesOfStrings(text);
  std::vector<ast::Span> spans;
  for (uint32_t at = UpTo(text, 0, ":?&;"); at < text.size();) {
    ast::Span secret;
    if (text[at] != ':') secret = SecretValueAt(lower, at + 1);
    if (text.substr(at).starts_with("://")) secret = PasswordAt(text, at + 3);
    if (secret.end > secret.begin) spans.push_back(secret);
    at = UpTo(text, std::max(at + 1, secret.end), ":?&;");
  }
  return spans;
}

std::string WithoutSecrets(std::string_view text) {
  std::string shown;
  size_t at = 0;
  for (const ast::Span secret : FindSecrets(text)) {
    shown += text.substr(at, secret.begin - at);
    shown += kHidden;
    at = secret.end;
  }
  shown += text.substr(at);
  return shown;
}

}  // namespace tammar::internal::sql
