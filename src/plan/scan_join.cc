#include "plan/scan_join.h"

#include <algorithm>

#include "expr/properties.h"

namespace tammar::internal {
namespace {

bool HaveSameRows(const ScanNode& a, const ScanNode& b) {
  const auto same = [](const ExprPtr& x, const ExprPtr& y) { return *x == *y; };
  return a.table == b.table && std::ranges::is_permutation(a.filters, b.filters, same);
}

bool AreSameCondition(const Expr& a, const Expr& b) {
  return a == b ||
         (IsEquality(a) && IsEquality(b) && *a.args[0] == *b.args[1] && *a.args[1] == *b.args[0]);
}

// The output of `scan` that is this column of its table, which is added if need be.
ExprPtr Emitted(ScanNode& scan, const ExprPtr& column) {
  for (const auto& [name, source] : scan.columns) {
    if (source->name == column->name) return ColumnRef(name);
  }
  scan.columns.push_back({PrivateName(column->name), column});
  return ColumnRef(scan.columns.back().name);
}

}  // namespace

std::optional<ScanJoin> ScanJoin::Of(const JoinGraph& graph, const PlanSet& shared) {
  ScanJoin result;
  for (const auto& [plan, join] : graph.relations) {
    std::optional<ScanNode> scan = AsScan(plan, shared);
    if (!scan || join.kind != JoinKind::kInner) return std::nullopt;
    result.scans_.push_back(*std::move(scan));
  }
  result.conditions_ = graph.conditions;
  return result;
}

std::optional<ScanJoin::Match> ScanJoin::FindIn(const JoinGraph& other, const PlanSet& shared) {
  Match match{{}, other};
  std::vector<ScanNode> widened = scans_;
  auto& relations = match.rest.relations;
  for (ScanNode& own : widened) {
    std::optional<ScanNode> theirs;
    const auto found = std::ranges::find_if(relations, [&](const JoinGraph::Relation& relation) {
      theirs = AsScan(relation.plan, shared);
      return relation.join.kind == JoinKind::kInner && theirs && HaveSameRows(own, *theirs);
    });
    if (!theirs || found == relations.end()) return std::nullopt;
    relations.erase(found);
    for (const auto& [name, source] : theirs->columns) {
      match.columns.push_back({name, Emitted(own, source)});
    }
  }
  const Replacements names = Definitions(match.columns);
  const auto is_found = [&](const std::string& name) { return names.contains(name); };
  for (const ExprPtr& own : conditions_) {
    const auto is_same = [&](const ExprPtr& theirs) {
      return std::ranges::all_of(ColumnsOf(theirs), is_found) &&
             AreSameCondition(*own, *Substitute(theirs, names));
    };
    const size_t matched = std::erase_if(match.rest.conditions, is_same);
    if (matched == 0) return std::nullopt;
  }
  scans_ = std::move(widened);
  return match;
}

JoinGraph ScanJoin::graph() const {
  JoinGraph graph{{}, conditions_};
  for (const ScanNode& scan : scans_) graph.relations.push_back({Replan(scan, {})});
  return graph;
}

bool ScanJoin::IsWorthKeeping(const Estimate& result) const {
  constexpr double kScannedPerKept = 10;
  return std::ranges::any_of(scans_, [&](const ScanNode& scan) {
    return result.rows * kScannedPerKept <= scan.table->EstimateRows();
  });
}

}  // namespace tammar::internal
