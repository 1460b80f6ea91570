// Gives the engine access to the insides of the public classes, and declares the helpers that their
// implementations share.
#pragma once

#include "graph/source.h"
#include "ops/user/user.h"
#include "plan/plan.h"
#include "tammar/tammar.h"

namespace tammar::internal {

/// The friend of every public class. Get returns a DataStream's plan, a Context's session or an
/// Expression's tree. Make calls a private constructor, such as DataStream(session, plan).
struct Access {
  template <class Public>
  static const auto& Get(const Public& object) {
    return object.impl_;
  }
  template <class Public, class... Args>
  static Public Make(Args... args) {
    return Public(std::move(args)...);
  }
  static DataStream With(const DataStream& stream, PlanPtr plan) {
    return stream.With(std::move(plan));
  }
  /// Replaces the expression's tree, and keeps its alias.
  static Expression WithTree(Expression expression, ExprPtr tree) {
    expression.impl_ = std::move(tree);
    return expression;
  }
  static Session& SessionOf(const DataStream& stream) { return *stream.session_; }
};

/// What an AnyReader holds: the means to make its source.
struct ReaderRecipe {
  std::function<SourceSpecPtr(int channels)> make;
  /// How messages name the reader if it is user code. Otherwise it is empty.
  std::string code;
};

class FolderOutput;

/// What an AnyExecutor holds: the means to make its operators.
struct ExecutorRecipe {
  /// Returns a chain of operators. The first one numbers its inputs by their positions in
  /// `streams`, whose ids ascend. Throws a query error if the executor cannot take those streams.
  std::function<std::vector<OperatorSpecPtr>(const std::vector<UserStream>& streams)> make;
  /// How messages name the executor if it is user code. Otherwise it is empty.
  std::string code;
  /// Replaces `make` for an executor that writes files, which the graph must commit.
  std::function<std::shared_ptr<FolderOutput>()> output;
};

inline Expression Wrap(ExprPtr expr) { return Access::Make<Expression>(std::move(expr)); }
std::vector<ExprPtr> ToExprs(const std::vector<Expression>& expressions);
std::vector<NamedExpr> ToNamedExprs(const std::vector<Expression>& expressions);
std::vector<SortKey> ToSortKeys(const std::vector<OrderBy>& order);

/// Returns the right side's keys. Throws a query error unless the keys suit the kind of join.
Names RightKeys(const JoinOn& on);
JoinKind ToJoinKind(JoinType type);

/// An executor that takes exactly the streams 0 and 1.
AnyExecutor TwoSides(const OperatorSpecPtr& join);
/// Returns a node that chains `operators`, and conforms their output to `new_schema`.
UserNode TransformNode(const std::string& code, std::vector<OperatorSpecPtr> operators,
                       const NewSchema& new_schema, Names required);
/// Returns the columns of `plan`, where each of `added` replaces its namesake or else is appended.
std::vector<NamedExpr> Overlay(const Plan& plan, std::vector<NamedExpr> added);
/// Returns the columns that user code gets, as `input` spells them. No names stand for all columns.
Names RequiredOrAll(const Plan& input, const Names& required);
/// Declares that `files`, which must be a bare scan, ascend by `column`.
OrderedStream InFileOrder(const DataStream& files, const std::string& column);

AnyReader TableReader(const TablePtr& table, const ScanOptions& scan);
/// Calls `open` now, unless one of the `locations` is in a cloud. Then it is called when the reader
/// joins a graph, which has the cloud's settings.
AnyReader FileReader(const Names& locations, const std::function<TablePtr()>& open,
                     const ScanOptions& scan);

}  // namespace tammar::internal
