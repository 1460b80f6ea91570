#include "expr/evaluation_context.h"

#include <unordered_set>

#include "core/members.h"

namespace tammar::internal {
namespace {

using Kind = Node::Kind;

size_t CountOnes(const uint8_t* mask, size_t size) {
  return Vectorized([=] {
    uint32_t count = 0;
    for (size_t i = 0; i < size; ++i) count += mask[i];
    return count;
  });
}

template <class Operation>
void CombineMasks(uint8_t* into, const uint8_t* other, size_t size, Operation operation) {
  Vectorized([=] {
    uint8_t* __restrict out = into;
    for (size_t i = 0; i < size; ++i) out[i] = operation(out[i], other[i]);
  });
}

IndicesPtr RowsWithZero(const uint8_t* mask, size_t size) {
  Buffer inverse = Buffer::Zeroed(size);
  CombineMasks(inverse.as<uint8_t>(), mask, size, [](uint8_t, uint8_t set) { return set ^ 1; });
  return Indices::FromMask(inverse.as<uint8_t>(), size);
}

IndicesPtr Complement(const Indices& rows, size_t size) {
  Buffer mask = Buffer::Zeroed(size);
  auto* bytes = mask.as<uint8_t>();
  for (const uint32_t row : rows) bytes[row] = 1;
  return RowsWithZero(bytes, size);
}

IndicesPtr ValidRows(const Column& column) {
  const auto nulls = MakeResult(TypeId::kBool, {&column, 1});
  if (nulls->validity() == nullptr) return Indices::Sequence(0, column.size());
  return Indices::FromMask(nulls->validity(), column.size());
}

VectorPtr AsDictionary(const VectorPtr& entries) {
  const Type& type = entries->type();
  std::shared_ptr<Vector> dictionary;
  if (entries->members() != nullptr) {
    dictionary = Vector::Compose(type, entries->size(), *entries->members());
    dictionary->ShareValidity(entries);
  } else if (type.is(TypeId::kNested)) {
    dictionary = Vector::Wrap(type, entries->array());
  } else {
    dictionary = Vector::Borrow(type, entries->size(), entries->values<void>(), entries->validity(),
                                entries);
  }
  dictionary->MarkDictionary();
  return dictionary;
}

// Whether every branch of a CASE can be computed for all rows, without errors and more cheaply than
// by selecting the rows of each branch.
bool CanRunBranchless(const Node& choice) {
  constexpr size_t kMaxBranches = 8;
  const Nodes& args = choice.args;
  if (args.size() > 2 * kMaxBranches || choice.type.layout() == Layout::kArrow) return false;
  for (size_t i = 1; i < args.size(); ++i) {
    const Node& arg = *args[i];
    const bool is_condition = i % 2 == 0 && i + 1 < args.size();
    if (arg.can_fail || arg.is_volatile || arg.is_costly) return false;
    if (!is_condition && !arg.args.empty()) return false;
  }
  return true;
}

// into[i] = from[i] wherever mask[i] is 1. `from` is an array or a Repeated.
template <class T, class From>
void Overwrite(T* into, From from, const uint8_t* mask, size_t size) {
  Vectorized([=] {
    T* __restrict out = into;
    for (size_t i = 0; i < size; ++i) {
      const T other = from[i];
      out[i] = mask[i] != 0 ? other : out[i];
    }
  });
}

void Overwrite(Vector& out, const Column& column, const uint8_t* mask) {
  const size_t size = out.size();
  const VectorPtr values = column.is_constant() ? column.vector() : column.Flat();
  VisitLayout(out.type().layout(), [&]<class T>() {
    const T* from = values->values<T>();
    T* into = out.mutable_values<T>();
    if (column.is_constant()) {
      Overwrite(into, Repeated<T>{*from}, mask, size);
    } else {
      Overwrite(into, from, mask, size);
    }
  });
  if (out.type().layout() == Layout::kString) out.Retain(values);
  if (values->validity() == nullptr && out.validity() == nullptr) return;
  if (values->validity() == nullptr || column.is_constant()) {
    Overwrite(out.mutable_validity(), Repeated<uint8_t>{values->IsValid(0)}, mask, size);
  } else {
    Overwrite(out.mutable_validity(), values->validity(), mask, size);
  }
}

// Returns `values` with a null wherever `truth` is 0, without copying them.
Column NullUnless(const Vector& truth, const VectorPtr& values) {
  const size_t size = values->size();
  if (std::memchr(truth.values<uint8_t>(), 0, size) == nullptr) return Column(values);
  const auto masked =
      Vector::Borrow(values->type(), size, values->values<char>(), values->validity(), values);
  CombineMasks(masked->mutable_validity(), truth.values<uint8_t>(), size, std::bit_and());
  return Column(masked);
}

}  // namespace

EvaluationContext::EvaluationContext(EvaluationContext& parent, IndicesPtr rows)
    : parent_(&parent),
      selection_(std::move(rows)),
      rows_(selection_->size()),
      results_(parent.results_.size()),
      is_over_entries_(parent.is_over_entries_) {}

size_t EvaluationContext::AssignSlots(const Nodes& roots) {
  int slots = 0;
  std::unordered_set<const Node*> seen;
  Nodes pending = roots;
  while (!pending.empty()) {
    const NodePtr node = std::move(pending.back());
    pending.pop_back();
    if (node->args.empty()) continue;
    const bool is_first_use = seen.insert(node.get()).second;
    if (is_first_use) {
      pending.insert(pending.end(), node->args.begin(), node->args.end());
    } else if (node->slot < 0) {
      node->slot = slots;
      ++slots;
    }
  }
  return slots;
}

Column EvaluationContext::SelectFromParent(const Column& column) {
  if (!column.indices()) return column.Select(selection_);
  for (const auto& [all, some] : selected_indices_) {
    if (all == column.indices()) return {column.vector(), some};
  }
  Column selected = column.Select(selection_);
  selected_indices_.emplace_back(column.indices(), selected.indices());
  return selected;
}

Column EvaluationContext::Input(int index) {
  if (parent_ != nullptr) return SelectFromParent(parent_->Input(index));
  return inputs_[is_over_entries_ ? 0 : index];
}

std::optional<Column> EvaluationContext::FindCached(int slot) {
  if (results_[slot].vector()) return results_[slot];
  if (parent_ == nullptr) return std::nullopt;
  const std::optional<Column> known = parent_->FindCached(slot);
  return known ? std::optional(SelectFromParent(*known)) : std::nullopt;
}

Column EvaluationContext::Evaluate(Node& node) {
  if (node.kind == Kind::kInput) return Input(node.input);
  if (node.kind == Kind::kConstant) return Column::Constant(node.constant.vector(), rows_);
  if (rows_ == 0) return Column(Vector::Nulls(node.type, 0));
  if (node.slot >= 0) {
    if (std::optional<Column> known = FindCached(node.slot)) return *std::move(known);
  }
  std::optional<Column> by_entry = ComputeOverDictionary(node);
  Column result = by_entry ? *std::move(by_entry) : Compute(node);
  if (node.slot >= 0) results_[node.slot] = result;
  return result;
}

Column EvaluationContext::Compute(Node& node) {
  switch (node.kind) {
    case Kind::kKernel:
      return RunKernel(node);
    case Kind::kAnd:
    case Kind::kOr:
      return EvaluateAndOr(node);
    case Kind::kCase:
      return CanRunBranchless(node) ? EvaluateCaseBranchless(node) : EvaluateBranches(node);
    case Kind::kCoalesce:
      return EvaluateBranches(node);
    case Kind::kTry:
      return EvaluateTry(*node.args[0]);
    default:
      Fail(Fault::kQuery, "a column of an enclosing query cannot be used here");
  }
}

// If `node` reads a single indexed column, this computes it once for each entry of that column's
// vector, and lays the column's indices over the results. These stay in the node for later batches
// with the same dictionary. Returns nullopt if the node must be computed row by row.
std::optional<Column> EvaluationContext::ComputeOverDictionary(Node& node) {
  if (node.input < 0 || node.is_volatile || is_over_entries_) return std::nullopt;
  const EvaluationContext* root = this;
  while (root->parent_ != nullptr) root = root->parent_;
  const Column& input = root->inputs_[node.input];
  if (!input.indices()) return std::nullopt;
  const VectorPtr& source = input.vector();
  if (!source->is_dictionary() && 2 * source->size() > rows_) return std::nullopt;

  auto& entries = node.entries;
  if (entries.source.lock() != source) entries = {source, nullptr, 0, false};
  if (!entries.results) {
    // The entries are computed only once the rows seen so far amount to a fair share of them. That
    // bounds the wasted work if a large dictionary turns out to have few rows.
    constexpr size_t kEntriesPerRow = 4;
    entries.rows_seen += rows_;
    if (entries.has_failed || entries.rows_seen * kEntriesPerRow < source->size()) {
      return std::nullopt;
    }
    const Column all(source);
    EvaluationContext context({&all, 1}, all.size(), results_.size());
    context.is_over_entries_ = true;
    try {
      const VectorPtr results = context.Compute(node).Flat();
      entries.results = source->is_dictionary() ? AsDictionary(results) : results;
    } catch (const Error&) {
      // The entry at fault may belong to no row.
      entries.has_failed = true;
      return std::nullopt;
    }
  }
  return Column(entries.results, Input(node.input).indices());
}

Column EvaluationContext::RunKernel(Node& node) {
  std::vector<Column> args;
  args.reserve(node.args.size());
  bool is_constant = !node.is_volatile;
  for (const NodePtr& arg : node.args) {
    args.push_back(Evaluate(*arg));
    is_constant &= args.back().is_constant();
  }
  if (!is_constant) return node.kernel(args);
  for (Column& arg : args) arg = Column::Constant(arg.vector(), 1);
  return Column::Constant(node.kernel(args).Flat(), rows_);
}

// SQL's three-valued AND and OR. An operand that can fail sees only the undecided rows, and any
// other is computed for all rows, which is cheaper than selecting them.
Column EvaluationContext::EvaluateAndOr(Node& node) {
  // A row is decided by the first false of an AND, or the first true of an OR.
  const uint8_t neutral = node.kind == Kind::kAnd ? 1 : 0;
  auto out = Vector::Adopt(node.type, rows_, Buffer::Zeroed(rows_), {});
  auto* decided = out->mutable_values<uint8_t>();
  for (const NodePtr& arg : node.args) {
    const IndicesPtr undecided = arg->can_fail ? RowsWithZero(decided, rows_) : nullptr;
    const VectorPtr operand =
        (undecided ? EvaluationContext(*this, undecided).Evaluate(*arg) : Evaluate(*arg)).Flat();
    const auto* values = operand->values<uint8_t>();
    if (!undecided && operand->validity() == nullptr) {
      CombineMasks(decided, values, rows_, [=](uint8_t a, uint8_t b) { return a | (b ^ neutral); });
      continue;
    }
    uint8_t* valid = operand->validity() != nullptr ? out->mutable_validity() : nullptr;
    if (!undecided) {
      Vectorized([=, known = operand->validity(), size = rows_] {
        uint8_t* __restrict results = decided;
        for (size_t i = 0; i < size; ++i) results[i] |= known[i] & (values[i] ^ neutral);
      });
      CombineMasks(valid, operand->validity(), rows_, std::bit_and());
      continue;
    }
    for (size_t i = 0; i < operand->size(); ++i) {
      const size_t row = (*undecided)[i];
      const uint8_t is_valid = operand->IsValid(i);
      decided[row] |= is_valid & (values[i] ^ neutral);
      if (valid != nullptr) valid[row] &= is_valid;
    }
  }
  if (out->validity() != nullptr) {
    CombineMasks(out->mutable_validity(), decided, rows_, std::bit_or());
  }
  for (size_t row = 0, size = rows_; row < size; ++row) decided[row] ^= neutral;
  return Column(std::move(out));
}

// Evaluates a CASE or a COALESCE. Each branch sees only the rows that no earlier branch has taken.
Column EvaluationContext::EvaluateBranches(Node& node) {
  const bool is_case = node.kind == Kind::kCase;
  std::vector<ResultSubset> subsets;
  IndicesPtr undecided;  // The rows without a result; null while that is all of them.
  std::optional<EvaluationContext> rest;
  EvaluationContext* context = this;
  size_t next = 0;
  for (; next + 1 < node.args.size(); next += is_case ? 2 : 1) {
    Node& value = *node.args[is_case ? next + 1 : next];
    const Column candidates = is_case ? Column() : context->Evaluate(value);
    const IndicesPtr taken = is_case ? context->Select(*node.args[next]) : ValidRows(candidates);
    if (taken->size() == 0) continue;
    if (taken->size() == rows_) return is_case ? Evaluate(value) : candidates;
    Column results =
        is_case ? EvaluationContext(*context, taken).Evaluate(value) : candidates.Select(taken);
    subsets.push_back({undecided ? undecided->Take(*taken) : taken, std::move(results)});
    if (taken->size() == context->rows_) return Assemble(node.type, rows_, subsets);
    const IndicesPtr left = Complement(*taken, context->rows_);
    undecided = undecided ? undecided->Take(*left) : left;
    rest.emplace(*this, undecided);
    context = &*rest;
  }
  if (!undecided) return Evaluate(*node.args[next]);
  subsets.push_back({undecided, context->Evaluate(*node.args[next])});
  return Assemble(node.type, rows_, subsets);
}

// The branches are applied from the last to the first, so the first true one overwrites the others.
Column EvaluationContext::EvaluateCaseBranchless(Node& node) {
  const Column otherwise = Evaluate(*node.args.back());
  if (node.args.size() == 3 && otherwise.is_constant() && !otherwise.IsValid(0)) {
    return NullUnless(*TruthOf(Evaluate(*node.args[0])), Evaluate(*node.args[1]).Flat());
  }
  const auto out =
      Vector::Adopt(node.type, rows_, Buffer::Zeroed(rows_ * Width(node.type.layout())), {});
  Overwrite(*out, otherwise, std::vector<uint8_t>(rows_, 1).data());
  for (size_t end = node.args.size() - 1; end > 0; end -= 2) {
    const VectorPtr is_taken = TruthOf(Evaluate(*node.args[end - 2]));
    Overwrite(*out, Evaluate(*node.args[end - 1]), is_taken->values<uint8_t>());
  }
  return Column(out);
}

// Kernels fail for a whole column, so this finds the failing rows by bisection.
Column EvaluationContext::EvaluateTry(Node& node) {
  try {
    return Evaluate(node);
  } catch (const Error& error) {
    if (error.fault() != Fault::kData) throw;
  }
  if (rows_ == 1) return Column::Nulls(node.type, 1);
  std::array<ResultSubset, 2> halves = {
      {{Indices::Sequence(0, rows_ / 2)}, {Indices::Sequence(rows_ / 2, rows_ - rows_ / 2)}}};
  for (ResultSubset& half : halves)
    half.values = EvaluationContext(*this, half.rows).EvaluateTry(node);
  return Assemble(node.type, rows_, halves);
}

IndicesPtr EvaluationContext::Select(Node& node) {
  if (rows_ == 0) return Indices::Make(0);
  // An AND or OR of a single column goes through Evaluate, which may compute it over a dictionary.
  if (node.input == Node::kManyInputs && node.slot < 0) {
    if (node.kind == Kind::kAnd) return SelectAll(node.args);
    if (node.kind == Kind::kOr) return SelectAny(node.args);
  }
  return Indices::FromMask(TruthOf(Evaluate(node))->values<uint8_t>(), rows_);
}

// Selects the rows that pass all conjuncts. Their results gather in a mask, which is turned into a
// selection, with a child context over it, whenever the next conjunct should see fewer rows.
IndicesPtr EvaluationContext::SelectAll(std::span<const NodePtr> conjuncts) {
  Buffer mask;
  IndicesPtr passed;  // The rows of `context`; null while that is this one.
  std::optional<EvaluationContext> rest;
  EvaluationContext* context = this;
  const auto keep = [&](const IndicesPtr& rows) {
    passed = passed ? passed->Take(*rows) : rows;
    rest.emplace(*this, passed);
    context = &*rest;
  };
  for (size_t i = 0; i < conjuncts.size() && context->rows_ > 0; ++i) {
    Node& conjunct = *conjuncts[i];
    const size_t size = context->rows_;
    if (!mask && conjunct.kind == Kind::kOr) {
      keep(context->Select(conjunct));
      continue;
    }
    const VectorPtr truth = TruthOf(context->Evaluate(conjunct));
    if (mask) {
      CombineMasks(mask.as<uint8_t>(), truth->values<uint8_t>(), size, std::bit_and());
    } else {
      mask = Buffer(size);
      std::memcpy(mask.as(), truth->values<uint8_t>(), size);
    }
    // While a third of the rows or more pass, a cheap test of all rows beats selecting those.
    const Node* next = i + 1 < conjuncts.size() ? conjuncts[i + 1].get() : nullptr;
    if (next == nullptr || next->can_fail || next->is_costly || next->kind == Kind::kOr ||
        3 * CountOnes(mask.as<uint8_t>(), size) < size) {
      keep(Indices::FromMask(mask.as<uint8_t>(), size));
      mask = Buffer();
    }
  }
  return passed;
}

IndicesPtr EvaluationContext::SelectAny(std::span<const NodePtr> disjuncts) {
  Buffer buffer = Buffer::Zeroed(rows_);
  auto* mask = buffer.as<uint8_t>();
  for (const NodePtr& disjunct : disjuncts) {
    if (disjunct->can_fail) {
      const IndicesPtr undecided = RowsWithZero(mask, rows_);
      const IndicesPtr passed = EvaluationContext(*this, undecided).Select(*disjunct);
      for (const uint32_t row : *passed) mask[(*undecided)[row]] = 1;
    } else if (disjunct->kind == Kind::kAnd) {
      const IndicesPtr passed = Select(*disjunct);
      for (const uint32_t row : *passed) mask[row] = 1;
    } else {
      CombineMasks(mask, TruthOf(Evaluate(*disjunct))->values<uint8_t>(), rows_, std::bit_or());
    }
  }
  return Indices::FromMask(mask, rows_);
}

}  // namespace tammar::internal
