// Cardinality estimates for join ordering.
#pragma once

#include "plan/join_search.h"

namespace tammar::internal {

/// A bit for each relation of a JoinGraph.
using RelationSet = uint64_t;
constexpr size_t kMaxRelations = 64;

inline bool Includes(RelationSet set, RelationSet subset) { return (subset & ~set) == 0; }

/// Sorts the conditions of a join graph by the relations that they read, and estimates the rows of
/// the join of any set of relations. The estimate does not depend on the order of the joins, so all
/// trees over one set compete on equal terms.
class JoinSizes {
 public:
  struct Condition {
    ExprPtr expr;
    RelationSet reads;
    /// If it is an equality, what its two sides read.
    RelationSet left = 0;
    RelationSet right = 0;
    double selectivity = 1;
  };

  /// An equivalence class: columns that inner joins make equal. Any two of them can be a join's
  /// key, so `a = b AND b = c` also lets a be joined to c.
  struct EqualColumns {
    struct Member {
      std::string name;
      RelationSet relation;
    };
    std::vector<Member> members;
    RelationSet relations = 0;
  };

  /// `graph` outlives it, and has at most kMaxRelations.
  JoinSizes(const JoinGraph& graph, Estimator& estimator);

  const std::vector<Condition>& conditions() const { return conditions_; }
  const std::vector<EqualColumns>& classes() const { return classes_; }
  /// The relations that must be on the left of this relation's own join. Empty for an inner join.
  RelationSet Needs(size_t relation) const { return attachments_[relation].needs; }
  /// REQUIRES: `set` is one relation, or includes all that its members need.
  double Rows(RelationSet set);

 private:
  /// How a relation is added by a join other than an inner one. `growth` is as in JoinGrowth.
  struct Attachment {
    RelationSet needs = 0;
    double growth = 1;
  };

  RelationSet Reads(const ExprPtr& expr) const;
  bool AddToClass(const ExprPtr& condition);
  Attachment Attach(size_t relation);
  /// The selectivity of the equivalence classes between the relation `added` and those in `rest`.
  double KeyShare(RelationSet rest, RelationSet added) const;

  const JoinGraph& graph_;
  std::vector<double> rows_;
  Estimate all_;
  std::map<std::string, size_t, std::less<>> owners_;
  std::vector<Condition> conditions_;
  std::vector<EqualColumns> classes_;
  std::vector<Attachment> attachments_;
  std::unordered_map<RelationSet, double> known_;
};

}  // namespace tammar::internal
