#include "ops/window/kept_values.h"

#include <numeric>

namespace tammar::internal {

KeptValues::KeptValues(const LargePartition& partition, const Keep& keep)
    : values_(partition.NewStore()), kept_before_(partition.NewStore()) {
  for (size_t block = 0; block < partition.blocks(); ++block) {
    const Batch rows = partition.Block(block);
    const auto [values, kept] = keep(rows);
    std::vector<uint32_t> before(rows.rows, kept ? 0 : 1);
    if (kept) {
      for (const uint32_t row : *kept) before[row] = 1;
    }
    std::exclusive_scan(before.begin(), before.end(), before.begin(), values_.size());
    kept_before_.AppendNumbers(before);
    values_.Append(values);
  }
  const uint32_t total = values_.size();
  kept_before_.AppendNumbers({&total, 1});
  kept_before_.Seal();
  values_.Seal();
}

std::shared_ptr<KeptValues> KeptValues::OfFirst(const LargePartition& partition,
                                                Evaluator& evaluator, bool drops_nulls) {
  const SchemaPtr schema = MakeSchema({{"value", evaluator.types()[0]}});
  return std::make_shared<KeptValues>(partition, [&](const Batch& block) {
    const Batch values{schema, {evaluator.Evaluate(block)[0]}, block.rows};
    if (!drops_nulls) return std::pair(values, IndicesPtr());
    const IndicesPtr valid = Indices::FromMask(ValidRows(values.columns[0]).data(), block.rows);
    return std::pair(values.Select(valid), valid);
  });
}

void KeptValues::Renumber(std::span<Frames> segments) const {
  if (values_.size() + 1 == kept_before_.size()) return;
  for (Frames& frames : segments) {
    std::vector<uint32_t> rows(frames.size());
    for (const auto side : {&Frame::begin, &Frame::end}) {
      for (size_t i = 0; i < frames.size(); ++i) rows[i] = frames[i].*side;
      rows = kept_before_.TakeNumbers(rows);
      for (size_t i = 0; i < frames.size(); ++i) frames[i].*side = rows[i];
    }
  }
}

}  // namespace tammar::internal
