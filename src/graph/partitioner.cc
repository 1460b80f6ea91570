#include "graph/partitioner.h"

#include <algorithm>
#include <cmath>

#include "core/hash.h"
#include "expr/cast.h"

namespace tammar::internal {
namespace {

// `value` is a float or a decimal, and is not null.
std::optional<Int128> AsWholeNumber(const Value& value, const Type& type) {
  if (type.is_float()) {
    constexpr double kLargestInt128 = 1e38;
    const double real = value.real();
    const bool is_whole = std::abs(real) < kLargestInt128 && real == std::trunc(real);
    if (!is_whole) return std::nullopt;
    return static_cast<Int128>(real);
  }
  const Int128 unit = PowerOfTen(type.scale());
  if (value.integer() % unit != 0) return std::nullopt;
  return value.integer() / unit;
}

// The keys that are whole numbers, as HUGEINT. The others become null.
VectorPtr WholeNumbers(const Column& key) {
  const Type whole = TypeId::kHugeInt;
  const Type& type = key.type();
  if (type.is_integer()) return Cast(key, whole).Flat();
  const auto numbers = Vector::Nulls(whole, key.size());
  for (size_t row = 0; type.is_numeric() && row < key.size(); ++row) {
    if (!key.IsValid(row)) continue;
    const Value value = Value::At(key, row);
    const std::optional<Int128> number = AsWholeNumber(value, type);
    if (!number) continue;
    numbers->mutable_validity()[row] = 1;
    numbers->mutable_values<Int128>()[row] = *number;
  }
  return numbers;
}

// Converts a key so that equal values of different scales, units or categories hash alike. Unequal
// values may then collide too, which only affects the balance.
Column ScaleFree(const Column& key) {
  switch (key.type().id()) {
    case TypeId::kDecimal:
      return Cast(key, TypeId::kFloat64);
    case TypeId::kEnum:
      return Cast(key, TypeId::kString);
    case TypeId::kDate:
      return Cast(key, Type::Timestamp(TimeUnit::kSecond), CastMode::kTry);
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kDuration: {
      const VectorPtr flat = key.Flat();
      const auto seconds = Vector::Make(TypeId::kInt64, key.size());
      const auto per_second =
          static_cast<int64_t>(PowerOfTen(3 * static_cast<int>(key.type().unit())));
      for (size_t row = 0; row < key.size(); ++row) {
        seconds->mutable_values<int64_t>()[row] = flat->values<int64_t>()[row] / per_second;
      }
      seconds->ShareValidity(flat);
      return Column(seconds);
    }
    default:
      return key;
  }
}

void AssignByHash(std::span<const Column> keys, size_t rows, uint32_t count, uint32_t* targets,
                  std::span<const uint64_t> hot_keys = {}, uint32_t hot_target = 0) {
  // Operators behind the edge split their rows again to spill, from level 0 on. The edge uses a
  // level far from theirs, so that the two splits are independent.
  constexpr uint32_t kEdgeLevel = 1000;
  Buffer scratch;
  auto* hashes = scratch.Scratch<uint64_t>(rows);
  HashRows(keys, rows, hashes);
  for (size_t row = 0; row < rows; ++row) {
    targets[row] = PartitionOf(hashes[row], count, kEdgeLevel);
  }
  for (size_t row = 0; !hot_keys.empty() && row < rows; ++row) {
    if (std::ranges::binary_search(hot_keys, hashes[row])) targets[row] = hot_target;
  }
}

void AssignByModulo(std::vector<Column> keys, size_t rows, uint32_t count, uint32_t* targets) {
  const VectorPtr numbers = keys.size() == 1 ? WholeNumbers(keys[0]) : nullptr;
  std::ranges::transform(keys, keys.begin(), ScaleFree);
  AssignByHash(keys, rows, count, targets);
  for (size_t row = 0; numbers && row < rows; ++row) {
    if (!numbers->IsValid(row)) continue;
    targets[row] = static_cast<uint32_t>((numbers->values<Int128>()[row] % count + count) % count);
  }
}

void AssignByRange(const Column& key, int64_t total_range, uint32_t count, uint32_t* targets) {
  if (!key.type().is_numeric() && !key.type().is(TypeId::kNull)) {
    Fail(Fault::kQuery, "a range partitioner needs a numeric key, not ", key.type());
  }
  const VectorPtr numbers = Cast(key, TypeId::kFloat64).Flat();
  const auto width = static_cast<double>(std::max<int64_t>(1, total_range / count));
  for (size_t row = 0; row < key.size(); ++row) {
    const double range = numbers->IsValid(row) ? (numbers->values<double>()[row] - 1) / width : 0;
    targets[row] =
        SqlLess<double>(range, count) ? static_cast<uint32_t>(std::max(range, 0.0)) : count - 1;
  }
}

int PartitionCount(const Partitioner& partitioner, int targets) {
  if (partitioner.kind == Partitioner::Kind::kEachShard) return 1;
  if (partitioner.copies_hot_keys) return partitioner.shards + 1;
  if (partitioner.kind == Partitioner::Kind::kSortedRanges) return partitioner.shards;
  return partitioner.chooses_shard ? partitioner.shards : targets;
}

}  // namespace

std::string Partitioner::ToString() const {
  switch (kind) {
    case Kind::kPassThrough:
      return "pass through";
    case Kind::kBroadcast:
      return "broadcast";
    case Kind::kEachShard:
      return "copy to each worker";
    case Kind::kRange:
      return Cat("range(", JoinText(keys), ')');
    case Kind::kSortedRanges:
      return Cat("ranges of (", JoinText(keys), ") to a worker");
    case Kind::kFunction:
      return "function";
    default:
      break;
  }
  std::string text = Cat("hash(", JoinText(keys), ')', chooses_shard ? " to a worker" : "");
  if (hot_keys.empty()) return text;
  return Cat(text, "; ", hot_keys.size(), " hot ", copies_hot_keys ? "copied" : "spread");
}

Router::Router(const Partitioner& partitioner, int source, int sources, int targets)
    : partitioner_(partitioner),
      source_(source),
      sources_(sources),
      targets_(targets),
      partitions_(PartitionCount(partitioner, targets)),
      round_robin_((partitioner.chooses_shard ? partitions_ : 1) + 1) {}

std::vector<int> Router::NextTargets(int partition) {
  const int width = targets_ / partitioner_.shards;
  if (partitioner_.kind == Partitioner::Kind::kSortedRanges) {
    return {partition * width + source_ % width};
  }
  const bool copies = partitioner_.kind == Partitioner::Kind::kEachShard ||
                      (partitioner_.copies_hot_keys && partition == partitioner_.shards);
  if (!copies && !partitioner_.chooses_shard) return {partition};
  // Sources begin at different channels, since each may have just one output for a shard.
  const auto offset = static_cast<int>((source_ + round_robin_[partition]) % width);
  ++round_robin_[partition];
  if (!copies) return {partition * width + offset};
  std::vector<int> channels;
  for (int target = offset; target < targets_; target += width) channels.push_back(target);
  return channels;
}

// Picks one of `count` targets. They are divided among the sources in consecutive ranges, so rows
// tend to stay on their worker, and each source serves its own range round robin.
int Router::NextNearSource(int count) {
  const int first = source_ * count / sources_;
  const int own = std::max(1, (source_ + 1) * count / sources_ - first);
  const size_t offset = round_robin_.back();
  ++round_robin_.back();
  return first + static_cast<int>(offset % own);
}

void Router::AssignPartitions(const Batch& batch, uint32_t* partitions) {
  std::vector<Column> keys;
  for (const size_t key : batch.schema->IndicesOf(partitioner_.keys)) {
    keys.push_back(batch.columns[key]);
  }
  if (partitioner_.kind == Partitioner::Kind::kRange) {
    AssignByRange(keys.at(0), partitioner_.total_range, partitions_, partitions);
  } else if (partitioner_.kind == Partitioner::Kind::kSortedRanges) {
    partitioner_.ranges->Assign(keys, batch.rows, partitions);
  } else if (partitions_ == 1) {
    std::fill_n(partitions, batch.rows, 0);
  } else if (partitioner_.kind == Partitioner::Kind::kModulo) {
    AssignByModulo(std::move(keys), batch.rows, partitions_, partitions);
  } else if (partitioner_.hot_keys.empty()) {
    AssignByHash(keys, batch.rows, partitions_, partitions);
  } else {
    const int shards = partitioner_.shards;
    const int hot_partition = partitioner_.copies_hot_keys ? shards : NextNearSource(shards);
    AssignByHash(keys, batch.rows, shards, partitions, partitioner_.hot_keys, hot_partition);
  }
}

std::vector<RoutedBatch> Router::Route(const Batch& batch) {
  std::vector<RoutedBatch> routed;
  if (partitioner_.kind == Partitioner::Kind::kPassThrough) {
    routed.push_back({NextNearSource(targets_), batch});
  } else if (partitioner_.kind == Partitioner::Kind::kBroadcast) {
    for (int target = 0; target < targets_; ++target) routed.push_back({target, batch});
  } else if (partitioner_.kind == Partitioner::Kind::kEachShard) {
    routed.push_back({0, batch});
  } else if (partitioner_.kind == Partitioner::Kind::kFunction) {
    routed = partitioner_.function(batch, source_, targets_);
    for (const RoutedBatch& share : routed) {
      if (share.target < 0 || share.target >= targets_) {
        Fail(Fault::kQuery, "a partition function chose channel ", share.target,
             ", but the target has channels 0 to ", targets_ - 1);
      }
    }
  } else {
    const auto partitions = Indices::Make(batch.rows);
    AssignPartitions(batch, partitions->data());
    const std::vector<IndicesPtr> groups = GroupRowsByPartition(*partitions, partitions_);
    for (int target = 0; target < partitions_; ++target) {
      const IndicesPtr& rows = groups[target];
      if (rows->size() == 0) continue;
      routed.push_back({target, rows->size() == batch.rows ? batch : batch.Select(rows)});
    }
  }
  return routed;
}

}  // namespace tammar::internal
