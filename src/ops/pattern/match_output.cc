#include "ops/pattern/match_output.h"

namespace tammar::internal::pattern {

MatchOutput::MatchOutput(const MatchOptions& options, const RowStore& store, const RunContext& run)
    : options_(options),
      store_(store),
      schema_(MakeSchema(MatchFields(options, store.schema()))),
      term_schema_(TermSchema(options.measures.terms, store.schema())),
      reader_(options.measures.terms, options.variables, store, run),
      evaluator_(options.measures.exprs, *term_schema_) {}

void MatchOutput::AddMatch(const MatchPath& path, const KeptRows& rows) {
  lengths_.clear();
  if (options_.rows != RowsPerMatch::kOne && path.size() > 0) {
    for (size_t offset = 0; offset < path.size(); ++offset) {
      if (path[offset].is_excluded) continue;
      lengths_.push_back(offset + 1);
      rows_.push_back(rows.At(path.start + static_cast<int64_t>(offset)));
    }
  } else if (options_.rows != RowsPerMatch::kAllOmitEmpty) {
    lengths_.push_back(path.size());
    rows_.push_back(rows.At(path.start));
  }
  while (measure_of_row_.size() < rows_.size()) {
    ++measured_;
    measure_of_row_.push_back(measured_);
  }
  matched_rows_ += path.size();
  reader_.Add(path, rows, lengths_);
}

void MatchOutput::AddUnmatched(Slot row) {
  rows_.push_back(row);
  measure_of_row_.push_back(0);
}

Batch MatchOutput::Take() {
  Batch batch{schema_, {}, rows_.size()};
  const auto pass_on = [&](const std::vector<std::string>& names) {
    for (const size_t column : store_.schema().IndicesOf(names)) {
      batch.columns.push_back(store_.Gather(column, rows_));
    }
  };
  pass_on(options_.leading);
  for (Column& measure : evaluator_.Evaluate({term_schema_, reader_.Take(), measured_})) {
    if (measured_ < rows_.size()) {
      ColumnBuilder padded(measure.type());
      padded.AppendNulls(1);
      padded.Append(measure);
      measure = Column(padded.Finish(), Indices::Copy(measure_of_row_));
    }
    batch.columns.push_back(std::move(measure));
  }
  pass_on(options_.trailing);
  rows_.clear();
  measure_of_row_.clear();
  matched_rows_ = 0;
  measured_ = 0;
  return batch;
}

}  // namespace tammar::internal::pattern
