#include "ops/pattern/program.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/error.h"

namespace tammar::internal::pattern {
namespace {

class Compiler {
 public:
  Program CompileAll(const Syntax& pattern) {
    constexpr uint32_t kFewStates = 6;
    Emit(pattern);
    Add({Op::kAccept});
    program_.has_many_paths |= program_.states > kFewStates;
    return std::move(program_);
  }

 private:
  using Op = Instruction::Op;
  using Kind = Syntax::Kind;

  void Emit(const Syntax& node) {
    CountElements(1);
    switch (node.kind) {
      case Kind::kVariable:
        Add({Op::kRow, is_excluded_, static_cast<uint16_t>(node.variable)});
        break;
      case Kind::kStart:
        Add({Op::kAtStart});
        break;
      case Kind::kEnd:
        Add({Op::kAtEnd});
        break;
      case Kind::kSequence:
        for (const Syntax& child : node.children) Emit(child);
        break;
      case Kind::kChoice:
        EmitChoice(node);
        break;
      case Kind::kPermutation:
        EmitPermutations(node);
        break;
      case Kind::kExclusion:
        EmitExcluded(node.children[0]);
        break;
      case Kind::kRepetition:
        EmitRepetition(node);
        break;
    }
  }

  void EmitExcluded(const Syntax& body) {
    program_.has_exclusions = true;
    const bool outside = is_excluded_;
    is_excluded_ = true;
    Emit(body);
    is_excluded_ = outside;
  }

  // Emits any option of a choice but its last. Returns the jump that follows it.
  template <class EmitBody>
  uint32_t EmitOption(EmitBody emit_body) {
    const uint32_t branch = AddBranch(Here() + 1);
    emit_body();
    const uint32_t jump = Add({Op::kJump});
    program_.code[branch].fallback = Here();
    return jump;
  }

  void EmitChoice(const Syntax& node) {
    std::vector<uint32_t> jumps;
    for (size_t i = 0; i + 1 < node.children.size(); ++i) {
      jumps.push_back(EmitOption([&] { Emit(node.children[i]); }));
    }
    Emit(node.children.back());
    for (const uint32_t jump : jumps) program_.code[jump].target = Here();
  }

  // The standard prefers the permutations in lexicographic order.
  void EmitPermutations(const Syntax& node) {
    std::vector<size_t> order(node.children.size());
    std::iota(order.begin(), order.end(), 0);
    const auto emit_children = [&] {
      for (const size_t child : order) Emit(node.children[child]);
    };
    std::vector<uint32_t> jumps;
    while (!std::ranges::is_sorted(order, std::greater())) {
      jumps.push_back(EmitOption(emit_children));
      std::ranges::next_permutation(order);
    }
    emit_children();
    for (const uint32_t jump : jumps) program_.code[jump].target = Here();
  }

  void EmitRepetition(const Syntax& node) {
    const Syntax& body = node.children[0];
    std::vector<uint32_t> branches;
    std::vector<uint32_t> round_ends;
    if (node.most == Syntax::kUnbounded) {
      for (uint32_t i = 1; i < node.least; ++i) Emit(body);
      if (node.least == 0) branches.push_back(AddBranch(Here() + 1));
      const uint32_t top = Here();
      const uint32_t states = program_.states;
      EmitRound(body, round_ends);
      program_.has_many_paths |= program_.states > states;
      branches.push_back(AddBranch(top));
    } else {
      for (uint32_t i = 0; i < node.least; ++i) Emit(body);
      for (uint32_t i = node.least; i < node.most; ++i) {
        branches.push_back(AddBranch(Here() + 1));
        EmitRound(body, round_ends);
      }
    }
    for (const uint32_t end : round_ends) program_.code[end].target = Here();
    for (const uint32_t at : branches) {
      Instruction& branch = program_.code[at];
      branch.fallback = Here();
      if (!node.is_greedy) std::swap(branch.target, branch.fallback);
    }
  }

  void EmitRound(const Syntax& body, std::vector<uint32_t>& round_ends) {
    if (!body.can_be_empty) {
      Emit(body);
      return;
    }
    Add({Op::kBeginRound});
    ++open_rounds_;
    Emit(body);
    --open_rounds_;
    round_ends.push_back(Add({Op::kEndRound}));
  }

  uint32_t AddBranch(uint32_t target) {
    CountElements(open_rounds_);
    const uint32_t state = program_.states;
    program_.states += open_rounds_ + 1;
    return Add({.op = Op::kBranch, .target = target, .state = state});
  }

  uint32_t Add(const Instruction& instruction) {
    program_.code.push_back(instruction);
    return Here() - 1;
  }

  uint32_t Here() const { return program_.code.size(); }

  void CountElements(size_t elements) {
    elements_ += elements;
    if (elements_ <= Program::kMaxElements) return;
    Fail(Fault::kQuery, "the pattern is too large: with its quantifiers and PERMUTE written out, ",
         "the limit is ", Program::kMaxElements, " elements");
  }

  Program program_;
  size_t elements_ = 0;
  uint32_t open_rounds_ = 0;
  bool is_excluded_ = false;
};

}  // namespace

Program Compile(const Syntax& pattern) { return Compiler().CompileAll(pattern); }

}  // namespace tammar::internal::pattern
