// Spilling for operators that stream, and keep some state for each key.
//
// When memory is refused, the keys that the operator holds stay with it, and the rows of all other
// keys go to hash partitions on disk. At the end of the input each partition passes through an
// operator of its own, which may divert keys in its turn:
//
//   rows --+-- held keys ---> operator -----------------> run --+
//          +-- other keys --> partition 0 --> operator --> run --+-- merge by marks -->
//                             partition 1 --> operator --> run --+
//
// No state is ever saved, so this needs to know nothing of it. But the state of the keys that stay
// must fit in memory.
#pragma once

#include <functional>

#include "graph/operator.h"

namespace tammar::internal {

/// An operator whose output for a key follows from that key's rows alone.
class KeyedOperator : public Operator {
 public:
  /// What to reserve for it. 0 until it knows the schemas of its streams.
  virtual size_t state_bytes() const = 0;

  // The rest is asked while it needs input, and has state.

  /// The keys of a batch in comparable form, and of the same types for all streams.
  virtual std::vector<Column> KeysOf(const Batch& batch, int stream) const = 0;
  /// Tables of such keys, which have all those that it has state for. None if it has no keys, or
  /// if its output has an order and no marks to restore that by. They last until the next call.
  virtual std::vector<std::vector<Column>> HeldKeys() const = 0;
};

struct KeyedSetup {
  /// Makes an operator without state.
  std::function<std::unique_ptr<KeyedOperator>()> open;
  int streams = 1;
  /// Whether the output ascends by its marks. If not, only each key's rows have an order.
  bool is_ordered = true;
};

/// Runs a KeyedOperator within the memory budget. It emits nothing for keys that lack rows in
/// stream 0. `context` and `meter` outlive it.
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
