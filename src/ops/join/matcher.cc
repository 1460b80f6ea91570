#include "ops/join/matcher.h"

#include <algorithm>

#include "core/comparable.h"
#include "expr/cast.h"
#include "expr/print.h"
#include "ops/common/routed_keys.h"

namespace tammar::internal {
namespace {

std::vector<std::string> OutputNames(const JoinOptions& options, const Schema& probe,
                                     const BuildLayout& build) {
  if (options.columns) return *options.columns;
  std::vector<std::string> names;
  if (OutputsLeft(options.kind)) names = probe.names();
  for (const Field& field : build.schema->fields()) {
    if (OutputsRight(options.kind) && !field.name.starts_with("#key")) names.push_back(field.name);
  }
  if (options.kind == JoinKind::kMark) names.push_back(options.mark);
  return names;
}

IndicesPtr RowsWhere(const uint8_t* flags, size_t size, bool value) {
  Buffer mask(size);
  std::transform(flags, flags + size, mask.as<uint8_t>(),
                 [value](uint8_t flag) { return flag == static_cast<uint8_t>(value); });
  return Indices::FromMask(mask.as<uint8_t>(), size);
}

}  // namespace

Matcher::Columns::Columns(const std::vector<std::string>& names, const std::string& mark,
                          const Schema& probe, const Schema& build) {
  std::vector<Field> fields;
  for (const std::string& name : names) {
    if (!mark.empty() && name == mark) {
      sources.emplace_back(Side::kMark, 0);
      fields.push_back({name, TypeId::kBool});
    } else if (const auto index = probe.Find(name)) {
      sources.emplace_back(Side::kProbe, *index);
      fields.push_back(probe[*index]);
    } else {
      sources.emplace_back(Side::kBuild, build.IndexOf(name));
      fields.push_back(build[sources.back().second]);
    }
  }
  schema = MakeSchema(std::move(fields));
}

Batch Matcher::Columns::Assemble(const Batch* probe, const IndicesPtr& probe_rows,
                                 const Batch* build, const IndicesPtr& build_rows) const {
  const IndicesPtr& either_rows = build_rows ? build_rows : probe_rows;
  const size_t rows = either_rows ? either_rows->size() : probe->rows;
  std::vector<Column> from_probe;
  for (const auto& [side, index] : sources) {
    if (side == Side::kProbe && probe != nullptr) from_probe.push_back(probe->columns[index]);
  }
  if (probe_rows) from_probe = SelectRows(from_probe, probe_rows);
  Batch batch{schema, {}, rows};
  batch.columns.reserve(sources.size());
  auto next = from_probe.begin();
  for (const auto& [side, index] : sources) {
    if (side == Side::kProbe && probe != nullptr) {
      batch.columns.push_back(std::move(*next));
      ++next;
    } else if (side == Side::kBuild && build != nullptr) {
      const VectorPtr& values = build->columns[index].vector();
      batch.columns.push_back(build->rows == 1 ? Column::Constant(values, rows)
                                               : Column(values, build_rows));
    } else {
      batch.columns.push_back(Column::Nulls((*schema)[batch.columns.size()].type, rows));
    }
  }
  return batch;
}

Matcher::Matcher(const JoinOptions& options, const Schema& probe, const BuildLayout& build,
                 const RunContext& run)
    : options_(options),
      batch_rows_(run.settings.batch_rows),
      emits_pairs_(OutputsLeft(options.kind) && OutputsRight(options.kind)),
      emits_by_probe_row_(KeepsUnmatchedLeft(options.kind) || options.kind == JoinKind::kSemi),
      key_types_(build.key_types()),
      output_columns_(OutputNames(options, probe, build), options.mark, probe, *build.schema),
      output_(output_columns_.schema) {
  std::vector<ExprPtr> keys;
  for (size_t k = 0; k < options.keys.size(); ++k) {
    const ExprPtr& key = options.keys[k].left;
    const Type type = TypeOf(key, probe);
    const std::optional<Type> common = CommonType(type, key_types_[k]);
    if (!common) {
      Fail(Fault::kQuery, "cannot join ", ToSql(key), " of type ", type, " with ",
           ToSql(options.keys[k].right), " of type ", key_types_[k]);
    }
    if (options.is_routed_untyped) {
      CheckRoutedAlike(key, type, options.keys[k].right, key_types_[k]);
    }
    key_types_[k] = *common;
    keys.push_back(type == *common ? key : CastTo(key, *common));
  }
  keys_of_.emplace(keys, probe);
  if (keys.size() == 1 && !run.logs_lineage) coded_.emplace();
  if (options.residual) {
    const NameSet names = ColumnsOf(options.residual);
    residual_columns_.emplace(std::vector(names.begin(), names.end()), "", probe, *build.schema);
    residual_.emplace(options.residual, *residual_columns_->schema);
  }
  if (!options.bounds.empty()) ranges_.emplace(options.bounds, probe);
}

void Matcher::Start(Batch probe, JoinTable& table) {
  probe_ = std::move(probe);
  table_ = &table;
  keys_ = Keys(probe_);
  for (Column& key : keys_) key = ComparableForm(key);
  std::optional<RowPairs> matches = coded_ ? coded_->Find(keys_[0], table.index()) : std::nullopt;
  has_exact_chains_ = matches.has_value();
  if (matches) {
    chains_ = *std::move(matches);
  } else {
    for (Column& key : keys_) key = Column(key.Flat());
    chains_ = table.index().FindChains(keys_, probe_.rows);
    if (table.ranges() != nullptr && chains_.size() > 0) {
      const bool is_narrowed = ranges_->Start(probe_, chains_, *table.ranges());
      if (is_narrowed) chains_ = {};
    }
  }
  std::fill_n(settled_.Scratch<uint8_t>(probe_.rows), probe_.rows, 0);
  owes_probe_rows_ = emits_by_probe_row_;
}

// Takes as many rows of each chain as fit a batch: one if there are many chains, so that the loop
// has no branch to mispredict, and a long run if there are few.
RowPairs Matcher::TakeCandidates() {
  constexpr size_t kMinRunDepth = 4;
  if (chains_.size() == 0) {
    const bool needs_one_match = emits_by_probe_row_ && !emits_pairs_;
    return needs_one_match ? ranges_->TakeFromUnsettled(batch_rows_, settled_.as<uint8_t>())
                           : ranges_->Take(batch_rows_);
  }
  const uint32_t* links = table_->index().links();
  if (links == nullptr || has_exact_chains_) return std::exchange(chains_, {});
  const size_t chains = chains_.size();
  const size_t depth = std::min(batch_rows_ / chains, table_->rows().rows);
  uint32_t* next = chains_.build->data();
  if (depth < kMinRunDepth) {
    RowPairs pairs{Indices::Copy(*chains_.probe), Indices::Copy(*chains_.build)};
    for (size_t i = 0; i < chains; ++i) next[i] = links[next[i]];
    return pairs;
  }
  const RowPairs pairs = RowPairs::Make(chains * depth);
  size_t count = 0;
  for (size_t i = 0; i < chains; ++i) {
    for (const size_t end = count + depth; count < end && next[i] != JoinIndex::kNoRow; ++count) {
      pairs.probe->data()[count] = (*chains_.probe)[i];
      const uint32_t row = next[i];
      pairs.build->data()[count] = row;
      next[i] = links[row];
    }
  }
  pairs.Truncate(count);
  return pairs;
}

RowPairs Matcher::KeepMatches(RowPairs pairs) {
  if (!has_exact_chains_) table_->index().KeepEqual(keys_, pairs);
  if (!residual_ || pairs.size() == 0) return pairs;
  const IndicesPtr passed = residual_->Select(residual_columns_->Assemble(
      &probe_, NullIfAllRows(pairs.probe), &table_->rows(), pairs.build));
  return passed ? RowPairs{pairs.probe->Take(*passed), pairs.build->Take(*passed)} : pairs;
}

void Matcher::NoteMatches(const RowPairs& pairs) {
  auto* settled = settled_.as<uint8_t>();
  const uint32_t* probe = pairs.probe->data();
  if (uint8_t* matched = table_->matched()) {
    // Without a residual, all probes of one key flag the same rows. Whichever probe is furthest
    // along the chain goes on to its end, so a probe that finds its latest row flagged can stop.
    const bool may_stop = !OutputsLeft(options_.kind) && !residual_;
    for (size_t i = 0, size = pairs.size(); i < size; ++i) {
      const std::atomic_ref flag(matched[(*pairs.build)[i]]);
      const uint8_t was_set = flag.load(std::memory_order_relaxed);
      if (was_set == 0) flag.store(1, std::memory_order_relaxed);
      if (may_stop) settled[probe[i]] = was_set;
    }
  }
  if (!emits_by_probe_row_) return;
  const bool is_single = options_.kind == JoinKind::kSingle;
  for (const uint32_t row : *pairs.probe) {
    if (is_single && settled[row] != 0) {
      Fail(Fault::kData, "a subquery that is used as a value returned more than one row");
    }
    settled[row] = 1;
  }
}

void Matcher::DropFinishedChains() {
  if (chains_.size() == 0) return;
  uint32_t* probe = chains_.probe->data();
  uint32_t* next = chains_.build->data();
  const auto* settled = settled_.as<uint8_t>();
  const uint8_t stops_if_settled = emits_pairs_ ? 0 : 1;
  size_t kept = 0;
  for (size_t i = 0, size = chains_.size(); i < size; ++i) {
    const uint32_t row = probe[i];
    const uint32_t candidate = next[i];
    probe[kept] = row;
    next[kept] = candidate;
    kept += (candidate != JoinIndex::kNoRow) & ((settled[row] & stops_if_settled) == 0);
  }
  chains_.Truncate(kept);
}

IndicesPtr Matcher::NullIfAllRows(const IndicesPtr& probe_rows) const {
  if (probe_rows->size() != probe_.rows) return probe_rows;
  uint32_t differences = 0;
  const uint32_t* rows = probe_rows->data();
  for (uint32_t i = 0, size = probe_.rows; i < size; ++i) differences |= rows[i] ^ i;
  return differences == 0 ? nullptr : probe_rows;
}

bool Matcher::Next(Batch& out) {
  if (chains_.size() > 0 || (ranges_ && ranges_->has_candidates())) {
    const RowPairs pairs = KeepMatches(TakeCandidates());
    NoteMatches(pairs);
    DropFinishedChains();
    out = emits_pairs_ && pairs.size() > 0
              ? output_columns_.Assemble(&probe_, NullIfAllRows(pairs.probe), &table_->rows(),
                                         pairs.build)
              : Batch();
    return true;
  }
  const bool has_rows = owes_probe_rows_;
  owes_probe_rows_ = false;
  if (has_rows) out = ProbeRows();
  probe_ = {};
  keys_.clear();
  return has_rows;
}

Batch Matcher::ProbeRows() {
  if (options_.kind != JoinKind::kMark) {
    const IndicesPtr rows =
        RowsWhere(settled_.as<uint8_t>(), probe_.rows, options_.kind == JoinKind::kSemi);
    return output_columns_.Assemble(&probe_, NullIfAllRows(rows), nullptr, nullptr);
  }
  Batch batch = output_columns_.Assemble(&probe_, nullptr, nullptr, nullptr);
  if (const auto mark = output_->Find(options_.mark)) {
    batch.columns[*mark] =
        Column(Vector::Adopt(TypeId::kBool, probe_.rows, std::exchange(settled_, {}), {}));
  }
  return batch;
}

Batch Matcher::BuildRows(JoinTable& table, size_t first, size_t count) const {
  const IndicesPtr rows =
      RowsWhere(table.matched() + first, count, options_.kind == JoinKind::kRightSemi);
  return output_columns_.Assemble(nullptr, nullptr, &table.rows(),
                                  Indices::Sequence(first, count)->Take(*rows));
}

}  // namespace tammar::internal
