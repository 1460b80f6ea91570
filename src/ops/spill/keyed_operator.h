// Spilling for streaming operators that keep some state for each key, such as as-of joins, running
// functions and row patterns.
//
// When memory is refused, the keys that the operator already holds stay with it, and the rows of
// all other keys are diverted to hash partitions on disk. At the end of the input, each partition
// passes through a new operator, which may itself divert keys. If the output is ordered, each
// operator's output is written as a run, and the runs are merged:
//
//   rows --+-- held keys ---> operator -------------------> run --+
//          +-- other keys --> partition 0 --> operator ---> run --+--> merge by marks
//                             partition 1 --> operator ---> run --+
//
// No state is ever written to disk, so this works for any such operator. The price is that the
// state of the keys that stay must fit in memory.
#pragma once

#include <functional>

#include "graph/operator.h"

namespace tammar::internal {

/// An operator whose output for a key follows from that key's rows alone.
class KeyedOperator : public Operator {
 public:
  /// The memory to reserve for its state. It is 0 until the operator knows its streams' schemas.
  virtual size_t state_bytes() const = 0;

  // The next two are called only while the operator needs input and has some state.

  /// Returns the keys of a batch in comparable form. Their types are the same for all streams.
  virtual std::vector<Column> KeysOf(const Batch& batch, int stream) const = 0;
  /// Returns tables of such keys, which together include every key that it has state for. They are
  /// valid until the next call.
  ///
  /// Returning no table forbids diverting. An operator does so if it has no keys, or if its output
  /// has an order but no marks by which to restore it.
  virtual std::vector<std::vector<Column>> HeldKeys() const = 0;
};

struct KeyedSetup {
  /// Makes a new operator, which has no state yet.
  std::function<std::unique_ptr<KeyedOperator>()> open;
  int streams = 1;
  /// Whether the output ascends by its marks. If not, only each key's rows have an order.
  bool is_ordered = true;
};

/// Runs a KeyedOperator within the memory budget. The operator must emit nothing for a key that has
/// no rows in stream 0. `context` and `meter` must outlive the result.
std::unique_ptr<Operator> OpenKeyed(KeyedSetup setup, ChannelContext& context, MemoryMeter& meter);

/// As MakeOperatorSpec, for a KeyedOperator that has the constants kStreams and kIsOrdered.
template <class OperatorType, class Options>
OperatorSpecPtr MakeKeyedSpec(std::string description, Options options) {
  struct Spec : OperatorSpec {
    Spec(std::string text, Options given)
        : description(std::move(text)), options(std::move(given)) {}
    std::string Describe() const override { return description; }
    std::unique_ptr<Operator> Open(ChannelContext& context, MemoryMeter& meter) const override {
      const auto open = [&] { return std::make_unique<OperatorType>(options, context, meter); };
      return OpenKeyed({open, OperatorType::kStreams, OperatorType::kIsOrdered}, context, meter);
    }
    void Save(Archive& archive) const override {
      archive.SaveCall<&MakeKeyedSpec<OperatorType, Options>>(description, options);
    }
    std::string description;
    Options options;
  };
  return std::make_shared<Spec>(std::move(description), std::move(options));
}

}  // namespace tammar::internal
