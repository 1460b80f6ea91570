// Windows and their frames, and ORDER BY.

#include "sql/syntax/grammar.h"

namespace tammar::internal::sql {

ast::Window Grammar::ParseOver() {
  if (At("(")) return ParseWindow();
  const ast::Name name = ParseName();
  return {.base = name, .span = name.span};
}

ast::Window Grammar::ParseWindow() {
  const uint32_t begin = Here();
  const auto at_frame = [&] { return Peek().is_any({"rows", "range", "groups"}); };
  Expect("(");
  ast::Window window;
  if (IsName(Peek()) && (Peek(1).is(")") || !(At("partition") || at_frame()))) {
    window.base = ParseName();
  }
  window.partition = AcceptPartitionBy();
  if (At({"order", "by", "all"})) FailAt(Peek(2).span, "a window cannot be ordered by ALL");
  window.order = AcceptOrderBy();
  if (at_frame()) window.frame = ParseFrame();
  Expect(")");
  window.span = From(begin);
  return window;
}

ast::Frame Grammar::ParseFrame() {
  using Frame = ast::Frame;
  using Kind = Frame::Bound::Kind;
  const Token& unit = Take();
  Frame frame;
  if (unit.is("rows")) frame.unit = Frame::Unit::kRows;
  if (unit.is("groups")) frame.unit = Frame::Unit::kGroups;
  const bool has_end = Accept("between");
  frame.start = ParseFrameBound(true);
  if (has_end) {
    Expect("and");
    frame.end = ParseFrameBound(false);
  }
  if (frame.end.kind != Kind::kUnbounded && frame.end.kind < frame.start.kind) {
    FailAt(unit.span, "a frame cannot end before it starts");
  }
  if (!Accept("exclude")) return frame;
  if (Accept({"current", "row"})) {
    frame.exclusion = Frame::Exclusion::kCurrentRow;
  } else if (Accept("group")) {
    frame.exclusion = Frame::Exclusion::kGroup;
  } else if (Accept("ties")) {
    frame.exclusion = Frame::Exclusion::kTies;
  } else if (!Accept({"no", "others"})) {
    FailExpected("CURRENT ROW, GROUP, TIES or NO OTHERS");
  }
  return frame;
}

ast::Frame::Bound Grammar::ParseFrameBound(bool is_start) {
  using Kind = ast::Frame::Bound::Kind;
  if (Accept({"current", "row"})) return {Kind::kCurrentRow, nullptr};
  if (At("unbounded") && Peek(1).is_any({"preceding", "following"})) {
    const Token& unbounded = Take();
    if (Take().is("preceding") == is_start) return {Kind::kUnbounded, nullptr};
    FailAt(unbounded.span, is_start ? "a frame cannot start at UNBOUNDED FOLLOWING"
                                    : "a frame cannot end at UNBOUNDED PRECEDING");
  }
  const Node offset = ParseExpr();
  if (!Peek().is_any({"preceding", "following"})) FailExpected("PRECEDING or FOLLOWING");
  return {Take().is("preceding") ? Kind::kPreceding : Kind::kFollowing, offset};
}

ast::Exprs Grammar::AcceptPartitionBy() {
  if (!Accept("partition")) return {};
  Expect("by");
  return ParseExprs();
}

std::vector<ast::OrderKey> Grammar::AcceptOrderBy() {
  if (!Accept("order")) return {};
  Expect("by");
  const auto with_direction = [&](ast::ExprPtr value) {
    ast::OrderKey key{std::move(value)};
    if (Peek().is_any({"asc", "ascending", "desc", "descending"})) {
      key.descending = Take().is_any({"desc", "descending"});
    }
    if (Accept("nulls")) {
      if (!Peek().is_any({"first", "last"})) FailExpected("FIRST or LAST");
      key.nulls_first = Take().is("first");
    }
    return key;
  };
  if (Accept("all")) return {with_direction(nullptr)};
  return ParseList([&] { return with_direction(ParseExpr()); });
}

}  // namespace tammar::internal::sql
