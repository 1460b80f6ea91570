// SQL text, and errors that point into it.
#pragma once

#include "core/error.h"
#include "sql/ast.h"

namespace tammar::internal::sql {

/// The text that the spans of a syntax tree refer to. Copies share it.
class Source {
 public:
  explicit Source(std::string text) : text_(std::make_shared<std::string>(std::move(text))) {}
  /// Text that the owner of the context wrote. The files that it names may be read even when a
  /// server's client uses it, through a view or a macro.
  static Source Trusted(std::string text) {
    Source source(std::move(text));
    source.is_trusted_ = true;
    return source;
  }

  const std::string& text() const { return *text_; }
  bool is_trusted() const { return is_trusted_; }
  std::string_view TextOf(ast::Span span) const {
    return std::string_view(*text_).substr(span.begin, span.end - span.begin);
  }

  /// The start of the text of `span`, fit for a message: without secrets or control characters.
  std::string Excerpt(ast::Span span) const;

  /// An error whose position is the start of `span`, and whose message shows that line.
  Error ErrorAt(ast::Span span, const std::string& problem, Fault fault = Fault::kQuery) const;

  template <class... Args>
  [[noreturn, gnu::cold, gnu::noinline]] void Fail(ast::Span span, const Args&... args) const {
    throw ErrorAt(span, Cat(args...));
  }

 private:
  std::shared_ptr<const std::string> text_;
  bool is_trusted_ = false;
};

}  // namespace tammar::internal::sql
