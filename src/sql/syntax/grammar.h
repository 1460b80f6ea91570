// The rules of the grammar. Each begins at the next token, and none backtracks: a choice is made by
// looking ahead, over whole brackets where need be.
#pragma once

#include "sql/syntax/cursor.h"
#include "sql/syntax/nodes.h"

namespace tammar::internal::sql {

/// How tightly operators bind, from the loosest to the tightest.
enum class Precedence : uint8_t {
  kNone,
  kOr,
  kAnd,
  kNot,
  kIs,
  kIsDistinct,
  kComparison,
  kPredicate,  ///< BETWEEN, IN and LIKE.
  kOther,      ///< `||`, `->` and the like.
  kBitwise,
  kSum,
  kProduct,
  kPower,
  kCollate,
  kTimeZone,
  kSign,
};

class Grammar : public Cursor {
 public:
  using Cursor::Cursor;

  ast::Statement ParseStatement();
  /// Parses an expression up to the first operator that binds more loosely than `loosest`.
  Node ParseExpr(Precedence loosest = Precedence::kOr);
  std::vector<ast::Item> ParseItems();
  ast::TypeName ParseType();

  const ast::Exprs& parameters() const { return parameters_; }

 private:
  // operators.cc
  Node ParseOperators(const Subtree& subtree, Node left, uint32_t begin, Precedence loosest);
  Precedence NextPrecedence() const;
  Node ParsePrefixed(Precedence loosest);
  Node ParseInfix(Node left, uint32_t begin, Precedence precedence);
  Node ParseConnective(Node left, uint32_t begin, Precedence precedence);
  Node ParseIs(Node left, uint32_t begin);
  Node ParsePredicate(Node left, uint32_t begin);
  Node ParseIn(Node left, uint32_t begin);
  Node ParseMatch(Node left, uint32_t begin);
  Node ParseQuantified(Node left, uint32_t begin);
  std::string_view ParseOperatorName();
  std::string ParseCollation();

  // operands.cc
  ast::Exprs ParseExprs();
  Node ParseOperand();
  Node ParseSuffix(Node value, uint32_t begin);
  Node ParseSubscript(const Node& value, uint32_t begin);
  Node ParsePrimary();
  Node ParseSymbolic();
  Node ParseNamed();
  Node ParseBracketed();
  Node ParseListValue(uint32_t begin);
  Node ParseComprehension(Node body, uint32_t begin);
  Node ParseStruct();
  Node ParseMap();
  Node ParseCase();
  Node ParseStar(ast::Names qualifier, uint32_t begin);

  // constants.cc
  Node ParseNumber();
  Node ParseStringValue();
  Node ParseBits();
  Node ParseParameter();
  bool AtTypedLiteral() const;
  Node ParseInterval();
  /// Returns the unit in the singular, or nothing if none is next.
  std::string_view AcceptIntervalUnit();

  // calls.cc
  Node ParseCall(ast::Names path, Node receiver, uint32_t begin);
  ast::Exprs ParseArguments(std::optional<size_t> lambda_index, bool equals_names = false);
  /// Call this where a lambda is expected. If `x ->` or `(x, y) ->` is next, it sets
  /// `arrow_lambda_`.
  void DetectArrowLambda();
  Node ParseLambda();
  void ParseCallSuffixes(ast::CallClauses& clauses);
  /// Null unless a call with a syntax of its own is next.
  Node AcceptSpecialCall();
  Node ParseSpecialArguments(const Token& function);
  ast::Exprs ParseSubstringArguments();
  Node ParseTrimArguments();

  // windows.cc
  ast::Window ParseOver();
  ast::Window ParseWindow();
  ast::Frame ParseFrame();
  ast::Frame::Bound ParseFrameBound(bool is_start);
  ast::Exprs AcceptPartitionBy();
  std::vector<ast::OrderKey> AcceptOrderBy();

  // types.cc
  ast::TypeName ParseElementType();
  void ParseTypeArguments(ast::TypeName& type);

  // queries.cc
  QueryNode ParseQuery();
  QueryNode ParseQueryInBrackets();
  ast::Query AcceptWith();
  QueryNode ParseQueryAfter(ast::Query with, uint32_t begin);
  QueryNode ParseSetOperations(bool of_intersections);
  QueryNode ParseSimpleQuery();
  QueryNode ParseValues();
  QueryNode ParseDescribe();
  ast::Limit AcceptLimit();

  // select.cc
  QueryNode ParseSelect();
  void ParseSelectClause(ast::Select& select);
  ast::Item ParseItem();
  void ParseGroupBy(ast::Select& select);
  ast::Grouping ParseGrouping();
  ast::Grouping ParseGroupingKeys();
  ast::Sample ParseSample();
  void ParseSampleSize(ast::Sample& sample);

  // tables.cc
  TableNode ParseFrom();
  TableNode ParseJoins();
  TableNode ParseJoin(TableNode left);
  TableNode ParseTable();
  TableNode ParseBareTable();
  TableNode ParseNamedTable();
  TableNode ParseTableFunction();
  ast::Alias AcceptAlias();

  // pivots.cc
  QueryNode ParsePivotStatement();
  QueryNode ParseUnpivotStatement();
  ast::Pivot ParsePivotClause(TableNode table);
  ast::Unpivot ParseUnpivotClause(TableNode table);
  ast::PivotField ParsePivotField();
  ast::Names ParseNamesInOptionalBrackets();

  // row_patterns.cc
  ast::MatchRecognize ParseMatchRecognize(TableNode table);
  void ParseAfterMatch(ast::MatchRecognize& clause);
  ast::Name ParsePatternText();
  ast::Name ParseVariable();
  bool AtRunningOrFinal() const;

  // statements.cc
  decltype(ast::Statement::node) ParseStatementBody();
  ast::Insert ParseInsert(ast::Query with);
  ast::Copy ParseCopy();
  ast::Item ParseCopyOption(bool is_in_brackets);
  Node ParseOptionValue();
  ast::Set ParseSet();
  ast::Explain ParseExplain();
  ast::Attach ParseAttach();
  ast::Item ParseAttachOption();
  ast::Vacuum ParseVacuum();

  // changes.cc
  ast::Change ParseChange(ast::Query with);
  void ParseTarget(ast::Change& change);
  void ParseMerge(ast::Change& change);
  ast::MergeClause ParseMergeClause();
  void ParseMergeInsert(ast::MergeClause& clause);
  void ParseAssignments(ast::MergeClause& clause);
  ast::MergeClause::Values AcceptColumnOrder();
  ast::ExprPtr ParseExprOrDefault();

  // definitions.cc
  ast::Create ParseCreate();
  ast::ObjectKind ParseObjectKind(const Token& verb);
  void ParseViewDefinition(ast::Create& create);
  void ParseTableDefinition(ast::Create& create);
  ast::ColumnDefinition ParseColumnDefinition();
  ast::Macro ParseMacro();
  ast::Drop ParseDrop();
  ast::Alter ParseAlter();

  ast::Exprs parameters_;
  int64_t highest_parameter_ = 0;
  int open_cases_ = 0;
  /// The text that is repeated when the subjects of CASE go into their conditions.
  uint64_t repeated_bytes_ = 0;
  /// The token at which `->` follows a lambda's parameters, and not a JSON value.
  const Token* arrow_lambda_ = nullptr;
  bool is_in_row_pattern_ = false;
};

}  // namespace tammar::internal::sql
