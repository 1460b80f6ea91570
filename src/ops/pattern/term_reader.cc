#include "ops/pattern/term_reader.h"

#include "ops/window/state_tree.h"

namespace tammar::internal::pattern {

// Computes one aggregate term. The rows of each request are a frame, as in a window function.
class TermReader::Aggregation {
 public:
  Aggregation(const Term& term, const RowStore& store, VectorPtr names, const RunContext& run)
      : term_(term),
        store_(store),
        names_(std::move(names)),
        run_(run),
        schema_(ArgumentSchema(term.call, store.schema())),
        aggregator_({term.call}, run),
        evaluator_(aggregator_.inputs(), *schema_) {
    aggregator_.BindInputs(evaluator_.types());
  }

  void Add(const MatchPath& path, const KeptRows& rows, std::span<const size_t> lengths) {
    const auto begin = static_cast<uint32_t>(slots_.size());
    size_t most = 0;
    for (const size_t length : lengths) {
      const size_t count = path.Count(term_.row.set, term_.row.is_final ? path.size() : length);
      frames_.push_back({begin, static_cast<uint32_t>(begin + count)});
      most = std::max(most, count);
    }
    AddMembers(path, rows, 0, most);
  }

  Column Take() {
    Frames frames = std::exchange(frames_, {});
    const IndicesPtr frame_of_row = DropRepeats(frames);
    const size_t rows = slots_.size();
    const auto states = AggregateFrames(aggregator_, TakeInputs(), rows, frames, run_);
    return aggregator_.Finish(states, frames.size())[0].Select(frame_of_row);
  }

  // The path keeps a checkpoint of the state after every kStride members, so only the members since
  // the last checkpoint are aggregated again.
  Column ReadLast(MatchPath& path, const KeptRows& rows) {
    constexpr size_t kStride = 32;
    const size_t count = path.Count(term_.row.set, path.size());
    std::vector<MatchPath::Checkpoint>& saved = path.CheckpointsOf(term_);
    const auto state_until = [&](size_t end) {
      if (!saved.empty()) aggregator_.Merge(saved.back().state, OneGroup(1));
      const size_t begin = saved.size() * kStride;
      AddMembers(path, rows, begin, end);
      if (begin < end) aggregator_.Update(TakeInputs(), OneGroup(end - begin));
      std::vector<Column> state = aggregator_.Export(0, 1);
      aggregator_.Clear();
      return state;
    };
    while (!aggregator_.keeps_rows() && (saved.size() + 1) * kStride <= count) {
      const size_t end = (saved.size() + 1) * kStride;
      saved.push_back({path.Member(term_.row.set, end - 1) + 1, state_until(end)});
    }
    return aggregator_.Finish(state_until(count), 1)[0];
  }

 private:
  void AddMembers(const MatchPath& path, const KeptRows& rows, size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const size_t offset = path.Member(term_.row.set, i);
      slots_.push_back(rows.At(path.start + static_cast<int64_t>(offset)));
      classifiers_.push_back(path[offset].variable + 1);
    }
    numbers_.resize(slots_.size(), path.number);
  }

  std::vector<Column> TakeInputs() {
    Batch batch{schema_, {}, slots_.size()};
    for (const Field& field : schema_->fields()) {
      if (field.name == kClassifierColumn) {
        batch.columns.emplace_back(names_, Indices::Copy(classifiers_));
      } else if (field.name == kMatchNumberColumn) {
        batch.columns.push_back(NumberColumn(numbers_));
      } else {
        batch.columns.push_back(store_.Gather(store_.schema().IndexOf(field.name), slots_));
      }
    }
    slots_.clear();
    classifiers_.clear();
    numbers_.clear();
    return evaluator_.Evaluate(batch);
  }

  GroupAssignment OneGroup(size_t rows) {
    if (zeros_.size() < rows) zeros_.resize(rows);
    return {{zeros_.data(), rows}, 1, false};
  }

  const Term& term_;
  const RowStore& store_;
  VectorPtr names_;
  const RunContext& run_;
  SchemaPtr schema_;
  Aggregator aggregator_;
  Evaluator evaluator_;
  Frames frames_;
  Slots slots_;
  std::vector<uint32_t> classifiers_;
  std::vector<int64_t> numbers_;
  std::vector<uint32_t> zeros_;
};

TermReader::TermReader(std::span<const Term> terms, const Variables& variables,
                       const RowStore& store, const RunContext& run)
    : terms_(terms), store_(store), pending_(terms.size()) {
  if (std::ranges::any_of(terms,
                          [](const Term& term) { return term.kind > Term::Kind::kExists; })) {
    ColumnBuilder names(TypeId::kString);
    names.AppendNulls(1);
    for (const std::string& name : variables.names) names.Append(Value::String(name).Repeat(1));
    names_ = names.Finish();
  }
  for (size_t i = 0; i < terms.size(); ++i) {
    if (terms[i].kind != Term::Kind::kAggregate) continue;
    pending_[i].aggregation = std::make_unique<Aggregation>(terms[i], store, names_, run);
  }
}

TermReader::TermReader(TermReader&&) noexcept = default;
TermReader::~TermReader() = default;

void TermReader::Add(const MatchPath& path, const KeptRows& rows, std::span<const size_t> lengths) {
  for (size_t i = 0; i < terms_.size(); ++i) {
    if (pending_[i].aggregation) {
      pending_[i].aggregation->Add(path, rows, lengths);
    } else {
      for (const size_t length : lengths) AddValue(i, path, rows, length);
    }
  }
}

std::vector<Column> TermReader::Take() {
  std::vector<Column> columns;
  for (size_t i = 0; i < terms_.size(); ++i) {
    columns.push_back(pending_[i].aggregation ? pending_[i].aggregation->Take() : TakeValues(i));
  }
  return columns;
}

std::vector<Column> TermReader::ReadLast(MatchPath& path, const KeptRows& rows) {
  std::vector<Column> columns;
  columns.reserve(terms_.size());
  for (size_t i = 0; i < terms_.size(); ++i) {
    if (pending_[i].aggregation) {
      columns.push_back(pending_[i].aggregation->ReadLast(path, rows));
    } else {
      AddValue(i, path, rows, path.size());
      columns.push_back(TakeValues(i));
    }
  }
  return columns;
}

void TermReader::AddValue(size_t term, const MatchPath& path, const KeptRows& rows, size_t length) {
  const RowPointer& row = terms_[term].row;
  Pending& pending = pending_[term];
  switch (terms_[term].kind) {
    case Term::Kind::kMatchNumber:
      pending.numbers.push_back(path.number);
      break;
    case Term::Kind::kCount:
      pending.numbers.push_back(
          static_cast<int64_t>(path.Count(row.set, row.is_final ? path.size() : length)));
      break;
    case Term::Kind::kClassifier: {
      const auto offset = static_cast<size_t>(path.Find(row, length).value_or(-1));
      pending.slots.push_back(offset < path.size() ? path[offset].variable + 1 : 0);
      break;
    }
    default:
      pending.slots.push_back(path.Locate(row, length, rows));
  }
}

Column TermReader::TakeValues(size_t term) {
  Pending& pending = pending_[term];
  Column values;
  if (terms_[term].kind <= Term::Kind::kExists) {
    values = store_.Read(terms_[term], pending.slots);
  } else if (terms_[term].kind == Term::Kind::kClassifier) {
    values = Column(names_, Indices::Copy(pending.slots));
  } else {
    values = NumberColumn(pending.numbers);
  }
  pending.slots.clear();
  pending.numbers.clear();
  return values;
}

Column NumberColumn(std::span<const int64_t> numbers) {
  const auto vector = Vector::Make(TypeId::kInt64, numbers.size());
  std::ranges::copy(numbers, vector->mutable_values<int64_t>());
  return Column(vector);
}

}  // namespace tammar::internal::pattern
