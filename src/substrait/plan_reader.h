// The state of one ReadPlan, which the readers of all kinds of relation share.
#pragma once

#include "plan/rewrite.h"
#include "substrait/fields.h"
#include "substrait/read.h"
#include "substrait/refusal.h"
#include "substrait/types.h"

namespace tammar::internal::substrait {

class Scope;

/// The rows of a relation. Substrait refers to a column by position, and a logical plan by name, so
/// this maps the one to the other.
struct Relation {
  /// It may have more columns than `columns` lists.
  PlanPtr plan;
  /// The name at each position. Names are private, so no two relations share one, but a name may
  /// occur at several positions.
  std::vector<std::string> columns;
  /// The number by which a subquery may refer to these rows, or 0.
  int64_t anchor = 0;

  /// Returns a relation with only these columns, under new names.
  Relation Renamed() const;
  Exprs Refs() const;
};

/// Reads the relations of one plan, whose bytes must outlive it. All methods throw query errors.
class PlanReader {
 public:
  PlanReader(const Message& plan, const TableResolver& tables);

  Relation Read(const Message& rel);
  /// Reads the first input of the relation whose message is `body`.
  Relation ReadInput(const Message& body) { return Read(body.Child(proto::AnyRel::kInput)); }
  /// Reads a subquery, which may refer to the columns of `outer`.
  Relation ReadWithin(const Scope& outer, const Message& rel);

  const Message& plan() const { return plan_; }
  const Extensions& extensions() const { return extensions_; }
  const TypeReader& types() const { return types_; }
  Producer producer() const { return extensions_.producer(); }
  const TableResolver& tables() const { return tables_; }
  /// The scopes around the subquery that is being read. The innermost is last.
  const std::vector<const Scope*>& outer_scopes() const { return outer_scopes_; }
  /// Returns the Literal message that the plan binds to a parameter.
  Message ValueOfParameter(int64_t anchor);

  /// Counts one level of nesting for as long as it lives, and refuses a plan that is too deep.
  class Level {
   public:
    explicit Level(PlanReader& reader) : depth_(reader.depth_) {
      ++depth_;
      CheckDepth(depth_);
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --depth_; }

   private:
    int& depth_;
  };

  /// Counts a relation, or an expression that is neither a literal nor a column.
  void CountNode() {
    ++nodes_;
    CheckExpressionCount(nodes_);
  }
  /// Adds columns or values to the plan's expanded size, and refuses a plan that gets too large. A
  /// few bytes can stand for many columns or a huge tree, so a limit on bytes is not enough.
  void CountExpanded(size_t count);
  /// Adds all nodes of `expr`. A shared node counts as often as it occurs.
  void CountExpanded(const ExprPtr& expr);

 private:
  Relation ReadBody(int kind, const Message& body);
  Relation ReadReference(int64_t ordinal);

  const Message& plan_;
  const TableResolver& tables_;
  Extensions extensions_;
  TypeReader types_;
  std::vector<std::string_view> roots_;
  std::map<int64_t, Relation> referenced_;
  std::map<int64_t, std::string_view> parameters_;
  std::vector<const Scope*> outer_scopes_;
  int depth_ = 0;
  size_t nodes_ = 0;
  size_t expanded_size_ = 0;
};

/// Refuses an AdvancedExtension that changes the meaning of `what`.
void CheckNoEnhancement(const Message& advanced, std::string_view what);

/// Casts `value` from the type `from` to `to`, matching the fields of structs by position.
ExprPtr CastByPosition(const ExprPtr& value, const Type& from, const Type& to);

/// Appends `value` to `columns` under a new name, which it returns.
std::string AddColumn(std::vector<NamedExpr>& columns, const ExprPtr& value);

/// Returns the UNION ALL of `inputs`, whose columns match by position.
Relation UnionOf(const std::vector<Relation>& inputs);

// Each of these reads the message of one kind of relation, and leaves its `emit` to the caller.
Relation ReadTable(PlanReader& reader, const Message& read);
Relation ReadJoin(PlanReader& reader, int kind, const Message& join);
Relation ReadSet(PlanReader& reader, const Message& set);
Relation ReadAggregate(PlanReader& reader, const Message& aggregate);

}  // namespace tammar::internal::substrait
