// The accumulator for aggregates whose state is a struct of doubles. Each field is exported as a
// column.
//
// A State has:
// - kArgs, the number of arguments, which is 1 or 2;
// - State::Of(arguments...), which gives the state of one row;
// - Add(other), which merges in a state that has at least one row;
// - `count`, the number of its rows.
#pragma once

#include "expr/cast.h"
#include "ops/aggregate/function.h"

namespace tammar::internal {

template <class State>
class FloatStates final : public Accumulator {
 public:
  static State At(std::span<const Column> columns, size_t row) {
    Fields fields;
    for (size_t i = 0; i < fields.size(); ++i) fields[i] = columns[i].At<double>(row);
    return std::bit_cast<State>(fields);
  }

  void Resize(size_t groups) override { states_.Resize(groups); }

  void Update(std::span<const Column> args, const GroupAssignment& rows) override {
    // The column is flattened first, so that only these rows' values are cast and not its whole
    // dictionary.
    std::array<VectorPtr, State::kArgs> values;
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = Cast(Column(args[i].Flat()), TypeId::kFloat64).Flat();
    }
    const auto* first = values.front()->template values<double>();
    const auto* second = values.back()->template values<double>();
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      if constexpr (State::kArgs == 1) {
        states_[rows.ids[row]].Add(State::Of(first[row]));
      } else {
        states_[rows.ids[row]].Add(State::Of(first[row], second[row]));
      }
    }
  }

  void Merge(std::span<const Column> state, const GroupAssignment& rows) override {
    for (size_t row = 0; row < rows.ids.size(); ++row) {
      const State other = At(state, row);
      if (other.count > 0) states_[rows.ids[row]].Add(other);
    }
  }

  void Export(size_t first, size_t count, std::vector<Column>& out) override {
    for (size_t field = 0; field < Fields().size(); ++field) {
      out.push_back(GenerateColumn<double>(TypeId::kFloat64, count, [&](size_t i) {
        return std::bit_cast<Fields>(states_[first + i])[field];
      }));
    }
  }

  size_t bytes() const override { return states_.bytes(); }

 private:
  using Fields = std::array<double, sizeof(State) / sizeof(double)>;

  StateArray<State> states_;
};

template <class State>
inline constexpr AccumulatorKind kFloatStates{
    [](std::span<const Type>) -> AccumulatorPtr { return std::make_unique<FloatStates<State>>(); }};

/// Defines a function whose result is null for a group without rows, and otherwise
/// `kResultOf(state)`, which is a double or an optional one.
template <class State, auto kResultOf>
AggregateFunction OfFloats(std::vector<std::string_view> names) {
  const auto finish = [](const FinalState& final) {
    return GenerateColumn<double>(TypeId::kFloat64, final.groups, [&](size_t group) {
      const State state = FloatStates<State>::At(final.columns, group);
      return state.count > 0 ? std::optional<double>(kResultOf(state)) : std::nullopt;
    });
  };
  constexpr size_t kArgs = State::kArgs;
  return {std::move(names), {&kFloatStates<State>}, finish, IsNumeric, kArgs, kArgs, kArgs};
}

}  // namespace tammar::internal
