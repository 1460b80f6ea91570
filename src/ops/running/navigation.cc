// The kernels that give the value of one earlier row, which may have any type.
#include "core/cpu.h"
#include "ops/ordered/row_store.h"
#include "ops/running/kernels.h"

namespace tammar::internal {
namespace {

using Ref = RowStore::Ref;

// Keeps the values in a RowStore, and `refs_of_key` references into it for each key.
class NavigationKernel : public RunningKernel {
 public:
  std::vector<Column> Compute(const Column& values, const FramedRows& rows) final {
    kept_.resize(rows.key_count * refs_of_key_, RowStore::kNulls);
    counts_.resize(rows.key_count);
    if (store_.IsWasteful(kept_.size(), batch_rows_)) store_.Keep(kept_);
    chosen_.resize(values.size());
    std::vector<Column> columns =
        Choose(values, store_.Add({schema_, {values}, values.size()}), rows);
    columns.insert(columns.begin(), store_.Gather(chosen_).columns[0]);
    return columns;
  }
  // The store is copied when it is compacted.
  size_t Bytes() const final {
    return 2 * store_.bytes() + (kept_.size() + counts_.size()) * sizeof(Ref);
  }

 protected:
  NavigationKernel(const Type& type, size_t refs_of_key, size_t batch_rows)
      : refs_of_key_(refs_of_key),
        schema_(MakeSchema({{"value", type}})),
        store_(schema_),
        batch_rows_(batch_rows) {}

  // Fills `chosen_`, and returns any further columns of the result. `first` refers to the first of
  // `values`.
  virtual std::vector<Column> Choose(const Column& values, Ref first, const FramedRows& rows) = 0;

  const size_t refs_of_key_;
  std::vector<Ref> kept_;
  // One for each key, from 0. Each subclass gives it its own meaning.
  std::vector<int64_t> counts_;
  std::vector<Ref> chosen_;

 private:
  SchemaPtr schema_;
  RowStore store_;
  size_t batch_rows_;
};

Column WhetherRowsExist(const FramedRows& rows, size_t distance) {
  const auto exists = Vector::Make(TypeId::kBool, rows.keys.size());
  Vectorized([flags = exists->mutable_values<uint8_t>(), sizes = rows.sizes->values<int64_t>(),
              count = rows.keys.size(), least = static_cast<int64_t>(distance)] {
    for (size_t row = 0; row < count; ++row) flags[row] = sizes[row] > least ? 1 : 0;
  });
  return Column(exists);
}

// A key's last rows lie in a ring, and its entry in `counts_` is the position of the oldest.
class Lag final : public NavigationKernel {
 public:
  Lag(const Type& type, size_t distance, size_t batch_rows)
      : NavigationKernel(type, distance, batch_rows) {}

 private:
  std::vector<Column> Choose(const Column& values, Ref first, const FramedRows& rows) override {
    const auto distance = static_cast<int64_t>(refs_of_key_);
    for (size_t row = 0; row < values.size(); ++row) {
      const size_t key = rows.keys[row];
      int64_t& oldest = counts_[key];
      Ref& slot = kept_[key * distance + oldest];
      chosen_[row] = slot;
      slot = first + row;
      oldest = oldest + 1 == distance ? 0 : oldest + 1;
    }
    return {WhetherRowsExist(rows, distance)};
  }
};

// The same for numbers, which are as cheap to keep in the ring as references to them.
template <class T>
class LagOfNumbers final : public RunningKernel {
 public:
  explicit LagOfNumbers(size_t distance) : distance_(distance) {}

  std::vector<Column> Compute(const Column& values, const FramedRows& rows) override {
    rings_.resize(rows.key_count * distance_);
    oldest_.resize(rows.key_count);
    const VectorPtr flat = values.Flat();
    const auto earlier = Vector::Make(values.type(), values.size());
    const T* in = flat->values<T>();
    const uint8_t* is_valid = flat->validity();
    T* out = earlier->template mutable_values<T>();
    uint8_t* was_valid = earlier->mutable_validity();
    Slot* const rings = rings_.data();
    uint32_t* const oldest = oldest_.data();
    const size_t distance = distance_;
    const std::span<const uint32_t> keys = rows.keys;
    for (size_t row = 0; row < keys.size(); ++row) {
      const uint32_t place = oldest[keys[row]];
      oldest[keys[row]] = place + 1 == distance ? 0 : place + 1;
      Slot& slot = rings[keys[row] * distance + place];
      out[row] = slot.value;
      was_valid[row] = slot.is_valid;
      slot = {in[row], is_valid == nullptr || is_valid[row] != 0};
    }
    return {Column(earlier), WhetherRowsExist(rows, distance)};
  }
  size_t Bytes() const override {
    return rings_.size() * sizeof(Slot) + oldest_.size() * sizeof(uint32_t);
  }

 private:
  struct Slot {
    T value = 0;
    bool is_valid = false;
  };

  size_t distance_;
  std::vector<Slot> rings_;
  std::vector<uint32_t> oldest_;
};

// A key's entry in `counts_` is the number of rows since its last value.
class LastValue final : public NavigationKernel {
 public:
  LastValue(const Type& type, size_t batch_rows) : NavigationKernel(type, 1, batch_rows) {}

 private:
  std::vector<Column> Choose(const Column& values, Ref first, const FramedRows& rows) override {
    const auto* sizes = rows.sizes->values<int64_t>();
    for (size_t row = 0; row < values.size(); ++row) {
      const uint32_t key = rows.keys[row];
      const bool has_value = values.IsValid(row);
      if (has_value) kept_[key] = first + row;
      counts_[key] = has_value ? 0 : counts_[key] + 1;
      chosen_[row] = counts_[key] < sizes[row] ? kept_[key] : RowStore::kNulls;
    }
    return {};
  }
};

// A key's entry in `counts_` is 1 once it has its value.
class FirstValue final : public NavigationKernel {
 public:
  FirstValue(const Type& type, bool ignores_nulls, size_t batch_rows)
      : NavigationKernel(type, 1, batch_rows), ignores_nulls_(ignores_nulls) {}

 private:
  std::vector<Column> Choose(const Column& values, Ref first, const FramedRows& rows) override {
    for (size_t row = 0; row < values.size(); ++row) {
      const uint32_t key = rows.keys[row];
      if (counts_[key] == 0 && (!ignores_nulls_ || values.IsValid(row))) {
        kept_[key] = first + row;
        counts_[key] = 1;
      }
      chosen_[row] = kept_[key];
    }
    return {};
  }

  bool ignores_nulls_;
};

}  // namespace

RunningKernelPtr LagKernel(const Type& type, size_t distance, size_t batch_rows) {
  if (type.layout() == Layout::kDouble) return std::make_unique<LagOfNumbers<double>>(distance);
  if (type.layout() == Layout::kInt64) return std::make_unique<LagOfNumbers<int64_t>>(distance);
  return std::make_unique<Lag>(type, distance, batch_rows);
}

RunningKernelPtr LastValueKernel(const Type& type, size_t batch_rows) {
  return std::make_unique<LastValue>(type, batch_rows);
}

RunningKernelPtr FirstValueKernel(const Type& type, bool ignores_nulls, size_t batch_rows) {
  return std::make_unique<FirstValue>(type, ignores_nulls, batch_rows);
}

}  // namespace tammar::internal
