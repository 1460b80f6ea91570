#include <gtest/gtest.h>

#include <algorithm>

#include "ops/basic.h"
#include "ops/join/join.h"
#include "runtime/graphs.h"
#include "support/mixed_rows.h"

namespace tammar::internal {
namespace {

struct JoinCase {
  JoinKind kind;
  std::string key;
  bool nulls_match;
  bool has_residual;
};

// Tries every pair, comparing values as text.
Strings NestedLoops(const JoinCase& join, const Batch& left, const Batch& right) {
  const size_t key = left.schema->IndexOf(join.key);
  const Strings left_keys = ValuesOf(left.columns[key]);
  const Strings right_keys = ValuesOf(right.columns[key]);
  const auto plain = [](const std::string& text) { return text == "-0" ? "0" : text; };
  const bool emits_pairs = OutputsLeft(join.kind) && OutputsRight(join.kind);
  Strings rows;
  std::vector<bool> right_matched(right.rows);
  for (size_t l = 0; l < left.rows; ++l) {
    bool matched = false;
    for (size_t r = 0; r < right.rows; ++r) {
      if (plain(left_keys[l]) != plain(right_keys[r]) || (join.has_residual && l >= r)) continue;
      if (left_keys[l] == "null" && !join.nulls_match) continue;
      matched = true;
      right_matched[r] = true;
      if (emits_pairs) rows.push_back(Cat(l, '|', r));
    }
    if (join.kind == JoinKind::kMark) {
      rows.push_back(Cat(l, matched ? "|true" : "|false"));
    } else if (matched ? join.kind == JoinKind::kSemi : KeepsUnmatchedLeft(join.kind)) {
      rows.push_back(Cat(l, emits_pairs ? "|null" : ""));
    }
  }
  for (size_t r = 0; r < right.rows; ++r) {
    if (right_matched[r] ? join.kind == JoinKind::kRightSemi : KeepsUnmatchedRight(join.kind)) {
      rows.push_back(Cat(emits_pairs ? "null|" : "", r));
    }
  }
  std::ranges::sort(rows);
  return rows;
}

// The probe is fused between two other operators.
Graph JoinGraph(const JoinCase& join, const Batch& left, const Batch& right) {
  std::vector<std::string> columns;
  if (OutputsLeft(join.kind)) columns.emplace_back("l");
  if (OutputsRight(join.kind)) columns.emplace_back("r");
  if (join.kind == JoinKind::kMark) columns.emplace_back("mark");
  const HashJoinSpecs specs = HashJoin(
      {.kind = join.kind,
       .keys = {{ColumnRef("lk"), ColumnRef("rk"), join.nulls_match}},
       .residual = join.has_residual ? Call("<", {ColumnRef("l"), ColumnRef("r")}) : nullptr,
       .mark = "mark"});
  Graph graph;
  Actor build = ReaderOf(right, 16, 2);
  build.operators = {ProjectSpec({{"r", ColumnRef("id")}, {"rk", ColumnRef(join.key)}}),
                     specs.build};
  Actor probe = ReaderOf(left, 16, 3);
  probe.operators = {ProjectSpec({{"l", ColumnRef("id")}, {"lk", ColumnRef(join.key)}}),
                     specs.probe, ProjectSpec(ColumnRefs(columns))};
  probe.after = {graph.Add(build)};
  graph.Add(probe);
  return graph;
}

class HashJoinTest : public testing::TestWithParam<JoinKind> {};

TEST_P(HashJoinTest, EqualsNestedLoops) {
  unsigned seed = 0;
  for (const char* key : {"flag", "small", "big", "real", "wide", "text", "list"}) {
    for (const size_t right_rows : {0, 1, 90}) {
      seed += 2;
      const Batch left = AsDictionaries(MixedRows(70, 30, seed - 1));
      const Batch right = MixedRows(90, 20, seed).Slice(0, right_rows);
      for (int variant = 0; variant < 8; ++variant) {
        const JoinCase join{GetParam(), key, (variant & 1) != 0, (variant & 2) != 0};
        const bool spills = (variant & 4) != 0;
        RunOptions options =
            OptionsWith({.threads = 2, .batch_rows = 5, .collide_hashes = seed % 8 == 0},
                        spills ? 1 : SIZE_MAX);
        options.settings.schedule_seed = seed + variant;
        const Outcome outcome = Collect(JoinGraph(join, left, right), options);
        ASSERT_EQ(outcome.rows, NestedLoops(join, left, right)) << key << ' ' << variant;
        EXPECT_EQ(outcome.stats.bytes_spilled > 0, spills && right_rows > 0);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Kinds, HashJoinTest,
                         testing::Values(JoinKind::kInner, JoinKind::kLeft, JoinKind::kRight,
                                         JoinKind::kFull, JoinKind::kSemi, JoinKind::kAnti,
                                         JoinKind::kRightSemi, JoinKind::kRightAnti,
                                         JoinKind::kMark));

TEST(SingleJoin, RefusesASecondMatch) {
  const Batch rows = MixedRows(50, 3);
  const Graph graph = JoinGraph({JoinKind::kSingle, "small", false, false}, rows, rows);
  EXPECT_EQ(ErrorOf([&] { Collect(graph, OptionsWith({})); }),
            "a subquery that is used as a value returned more than one row");
}

}  // namespace
}  // namespace tammar::internal
