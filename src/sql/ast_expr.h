// The syntax tree of expressions, names and types; see sql/ast.h.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tammar::internal::ast {

/// A range of bytes in the SQL text.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;
};

/// An identifier, in the letter case in which it was written. Its text is empty if it is absent.
struct Name {
  std::string text;
  bool is_quoted = false;
  Span span;

  explicit operator bool() const { return !text.empty(); }
};
using Names = std::vector<Name>;

struct TypeName {
  /// In lower case, with single spaces between its words. `T[]` is "list" and `T[3]` is "array".
  std::string name;
  /// Precision and scale, or the size of an array.
  std::vector<int64_t> parameters;
  /// The types inside a list, array, map, struct or union.
  std::vector<TypeName> members;
  /// A struct's field names, or the categories of an ENUM.
  std::vector<std::string> labels;
  Span span;
};

struct Expr;
struct Query;
struct TableRef;
using ExprPtr = std::shared_ptr<const Expr>;
using QueryPtr = std::shared_ptr<const Query>;
using TableRefPtr = std::shared_ptr<const TableRef>;
using Exprs = std::vector<ExprPtr>;

/// An entry of a select list, or another value that may have an alias.
struct Item {
  ExprPtr value;
  Name alias;
};

struct OrderKey {
  /// Null for ORDER BY ALL.
  ExprPtr value;
  std::optional<bool> descending;
  std::optional<bool> nulls_first;
};

/// The frame of a window.
struct Frame {
  enum class Unit : uint8_t { kRows, kRange, kGroups };
  enum class Exclusion : uint8_t { kNone, kCurrentRow, kGroup, kTies };
  struct Bound {
    enum class Kind : uint8_t { kUnbounded, kPreceding, kCurrentRow, kFollowing };
    Kind kind = Kind::kCurrentRow;
    ExprPtr offset;
  };

  Unit unit = Unit::kRange;
  Bound start;
  Bound end;
  Exclusion exclusion = Exclusion::kNone;
};

struct Window {
  /// The entry of the WINDOW clause that this one builds on.
  Name base;
  Exprs partition;
  std::vector<OrderKey> order;
  std::optional<Frame> frame;
  Span span;
};

/// What a call can have beside its arguments.
struct CallClauses {
  bool distinct = false;
  /// Whether `order` came from WITHIN GROUP, and not from inside the brackets.
  bool within_group = false;
  /// Set by IGNORE NULLS and RESPECT NULLS.
  std::optional<bool> ignore_nulls;
  std::vector<OrderKey> order;
  ExprPtr filter;
  std::optional<Window> window;
};

/// The EXCLUDE, REPLACE and RENAME clauses after `*`.
struct StarClauses {
  std::vector<Names> excluded;
  std::vector<Item> replaced;
  std::vector<std::pair<Names, Name>> renamed;
};

/// Brackets around an expression leave no node. Syntax that only spells a function, such as
/// `[1, 2]`, `(a, b)`, `{a: 1}`, `MAP {1: 2}`, `x AT TIME ZONE z`, `EXTRACT(...)`, `TRIM(... FROM
/// ...)`, `INTERVAL (n) DAY` or a list comprehension, is a kCall with `is_syntax`.
struct Expr {
  enum class Kind : uint8_t {
    kNull,
    kBool,       ///< `text` is "true" or "false".
    kNumber,     ///< `text` is in decimal, without underscores, and may begin with a minus.
    kString,     ///< `text` is the value.
    kParameter,  ///< `text` is the name or number. Each `?` has got its number.
    kDefault,    ///< The word DEFAULT in VALUES.
    kName,       ///< `path` has the parts between the dots.
    kPosition,   ///< `#2`, where `text` is the number.
    kStar,       ///< `path` qualifies it, or else args[0] is a struct. It has `star`.
    kColumns,    ///< COLUMNS(args[0]).
    kUnpack,     ///< `*COLUMNS(...)` or UNPACK(args[0]).
    /// `text` is one of: + - * / // % ** || & | << >> = <> < <= > >= -> ->> ^@ @> <@ && <-> <=>
    /// like ilike glob regexp_full_match is_distinct_from is_not_distinct_from; with a third
    /// argument, like_escape ilike_escape; with one, neg pos ~ @ ! not is_null is_not_null; with
    /// two or more, and or. NOT LIKE, NOT IN and their kin are a `not` around the plain form.
    kOperator,
    kBetween,    ///< The value and its two bounds.
    kIn,         ///< The value, and then the items in brackets.
    kInList,     ///< `x IN list`, without brackets.
    kCase,       ///< When, then, ..., else. A subject has become a `=` in each condition.
    kCast,       ///< Of args[0] to `type`. A literal with a type before it is one too.
    kTryCast,    ///< As kCast.
    kCollate,    ///< `text` is the collation in lower case, such as "nocase.noaccent".
    kField,      ///< `(args[0]).text`. A plain dotted name is a kName instead.
    kSubscript,  ///< `args[0][args[1]]`.
    kSlice,      ///< The value, first, last and step. An absent one is null.
    kLambda,     ///< `path` has the parameters, and args[0] is the body.
    kNamed,      ///< The argument `text := args[0]` of a call.
    /// `text` is the function in lower case. `a.b.f(x)` has `path` a, b, which may be a schema or
    /// the first argument. After anything but a name, the receiver is args[0] already. `count(*)`
    /// has no argument.
    kCall,
    kSubquery,    ///< The one value of `query`.
    kExists,      ///< Whether `query` has a row.
    kArrayQuery,  ///< ARRAY(query).
    /// `args[0] text ANY (query)`, or with a list as args[1]. IN over a query is `= ANY`.
    kAny,
    kAll,  ///< As kAny.
  };

  Kind kind;
  Span span;
  std::string text;
  Exprs args;
  Names path;
  bool is_syntax = false;
  QueryPtr query;
  std::shared_ptr<const TypeName> type;
  /// Null unless this is a call with at least one such clause.
  std::shared_ptr<const CallClauses> clauses;
  std::shared_ptr<const StarClauses> star;

  bool is(Kind other) const { return kind == other; }
  bool is_call(std::string_view function) const { return kind == Kind::kCall && text == function; }
  bool is_operator(std::string_view name) const { return kind == Kind::kOperator && text == name; }
};

}  // namespace tammar::internal::ast
