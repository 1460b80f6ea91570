// Parses the clouds' responses: flat XML, sizes, ETags and times. Arrow exports no XML parser, and
// finding a few known elements needs none.
#pragma once

#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>
#include <vector>

namespace tammar::internal {

struct HttpResponse;

/// Returns what stands between each <name> and its </name>, unchanged. That suffices because the
/// clouds give these elements no attributes, and nest none in one of the same name.
std::vector<std::string_view> XmlElements(std::string_view xml, std::string_view name);
/// Returns the text of the first such element, with its entities resolved, or an empty string.
std::string XmlText(std::string_view xml, std::string_view name);

/// Returns the number with which `text` begins, or -1 if there is none.
int64_t ParseSize(std::string_view text);

/// Removes the quotes that headers and listings put around an ETag.
std::string PlainEtag(std::string_view etag);
std::string QuotedEtag(std::string_view etag);
/// Returns the ETag of the object or part that a request has made, from the body or the headers.
std::string EtagOfWrite(const HttpResponse& response);

/// Parses a header's time, such as "Tue, 05 Mar 2024 10:00:00 GMT". Returns 0 if it is no such
/// time.
std::time_t ParseHeaderTime(const std::string& text);
std::string HeaderTimeText(std::time_t time);
/// Parses a listing's time, such as "2024-03-05T10:00:00.000Z", to whole seconds. Returns 0 if it
/// is no such time.
std::time_t ParseListedTime(const std::string& text);

}  // namespace tammar::internal
