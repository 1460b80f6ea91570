#pragma once

#include "plan/join_search.h"

namespace tammar::internal {

/// A bit for each relation of a JoinGraph.
using RelationSet = uint64_t;
constexpr size_t kMostRelations = 64;

inline bool Includes(RelationSet set, RelationSet part) { return (part & ~set) == 0; }

/// A join graph's conditions by the relations that they read, and the rows that any set of its
/// relations joins to, whatever the order.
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

  /// Columns that inner joins make equal. Any two of them can be a join's key.
  struct EqualColumns {
    struct Member {
      std::string name;
      RelationSet relation;
    };
    std::vector<Member> members;
    RelationSet relations = 0;
  };

  /// `graph` outlives it, and has at most kMostRelations.
  JoinSizes(const JoinGraph& graph, Estimator& estimator);

  const std::vector<Condition>& conditions() const { return conditions_; }
  const std::vector<EqualColumns>& classes() const { return classes_; }
  /// What must be on the left of the relation's own join; nothing if that is an inner one.
  RelationSet Needs(size_t relation) const { return attachments_[relation].needs; }
  /// `set` is one relation, or includes what its members need.
  double Rows(RelationSet set);

 private:
  struct Attachment {
    RelationSet needs = 0;
    double growth = 1;
  };

  RelationSet Reads(const ExprPtr& expr) const;
  bool AddToClass(const ExprPtr& condition);
  Attachment Attach(size_t relation);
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
