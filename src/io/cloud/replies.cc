#include "io/cloud/replies.h"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <map>
#include <sstream>

#include "core/error.h"
#include "io/http/http.h"

namespace tammar::internal {
namespace {

// Returns 0 if `name` is no entity for an ASCII character. Servers write other characters as
// themselves.
char EntityCharacter(std::string_view name) {
  static const std::map<std::string_view, char> kNamed = {
      {"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
  if (kNamed.contains(name)) return kNamed.at(name);
  if (!name.starts_with('#')) return 0;
  const bool is_hex = name.starts_with("#x");
  int8_t code = 0;
  std::from_chars(name.data() + (is_hex ? 2 : 1), name.data() + name.size(), code,
                  is_hex ? 16 : 10);
  return code;
}

std::time_t ParseUtcTime(const std::string& text, const char* format) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  std::tm fields{};
  stream >> std::get_time(&fields, format);
  return text.empty() || stream.fail() ? 0 : timegm(&fields);
}

}  // namespace

std::vector<std::string_view> XmlElements(std::string_view xml, std::string_view name) {
  const std::string opening = Cat('<', name, '>');
  const std::string closing = Cat("</", name, '>');
  std::vector<std::string_view> elements;
  while (true) {
    const size_t start = xml.find(opening);
    const size_t end = xml.find(closing, start);
    if (end == std::string_view::npos) return elements;
    elements.push_back(xml.substr(start + opening.size(), end - start - opening.size()));
    xml.remove_prefix(end);
  }
}

std::string XmlText(std::string_view xml, std::string_view name) {
  constexpr size_t kLongestEntity = 8;
  const std::vector<std::string_view> elements = XmlElements(xml, name);
  std::string text;
  for (std::string_view rest = elements.empty() ? "" : elements[0]; !rest.empty();) {
    const size_t end = rest[0] == '&' ? rest.substr(0, kLongestEntity).find(';') : rest.npos;
    const char meant = end == rest.npos ? '\0' : EntityCharacter(rest.substr(1, end - 1));
    text += meant != 0 ? meant : rest[0];
    rest.remove_prefix(meant != 0 ? end + 1 : 1);
  }
  return text;
}

int64_t ParseSize(std::string_view text) {
  int64_t size = -1;
  std::from_chars(text.data(), text.data() + text.size(), size);
  return size;
}

std::string PlainEtag(std::string_view etag) {
  if (etag.starts_with("W/")) etag.remove_prefix(2);
  std::string plain(etag);
  std::erase(plain, '"');
  return plain;
}

std::string QuotedEtag(std::string_view etag) { return Cat('"', etag, '"'); }

std::string EtagOfWrite(const HttpResponse& response) {
  const std::string in_body = XmlText(response.body, "ETag");
  return PlainEtag(in_body.empty() ? response.header("etag") : in_body);
}

std::string HeaderTimeText(std::time_t time) {
  std::tm fields{};
  gmtime_r(&time, &fields);
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  stream << std::put_time(&fields, "%a, %d %b %Y %H:%M:%S GMT");
  return std::move(stream).str();
}

std::time_t ParseHeaderTime(const std::string& text) {
  return ParseUtcTime(text, "%a, %d %b %Y %H:%M:%S");
}

std::time_t ParseListedTime(const std::string& text) {
  return ParseUtcTime(text, "%Y-%m-%dT%H:%M:%S");
}

}  // namespace tammar::internal
