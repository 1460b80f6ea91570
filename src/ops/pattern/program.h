// Compiles a row pattern into instructions for a backtracking search. `A+ B` becomes:
//
//   0  kRow A
//   1  kBranch to 0, or else to 2
//   2  kRow B
//   3  kAccept
#pragma once

#include "ops/pattern/syntax.h"

namespace tammar::internal::pattern {

/// The state of a search is an instruction, a row and a count of *idle rounds*: the enclosing
/// rounds of repetitions that have taken no row yet. A round that ends idle is its repetition's
/// last, so even in `(A*)*` no path comes back to a state.
struct Instruction {
  enum class Op : uint8_t {
    kRow,         ///< Takes a row that satisfies `variable`.
    kBranch,      ///< Goes to `target`, and to `fallback` if that fails.
    kJump,        ///< Goes to `target`.
    kBeginRound,  ///< Begins a round of a repetition whose body can be empty.
    kEndRound,    ///< Goes to `target` if the round was idle.
    kAtStart,
    kAtEnd,
    kAccept,
  };

  Op op = Op::kAccept;
  bool is_excluded = false;
  uint16_t variable = 0;
  uint32_t target = 0;
  uint32_t fallback = 0;
  /// For a branch: this plus the idle rounds numbers the state among those of one row.
  uint32_t state = 0;
};

struct Program {
  /// The limit on a pattern's size, with its bounded repetitions and permutations written out.
  static constexpr size_t kMaxElements = 20'000;

  std::vector<Instruction> code;
  /// How many states the branches have on one row.
  uint32_t states = 0;
  bool has_exclusions = false;
  /// Whether the paths to a state may be exponentially many.
  bool has_many_paths = false;
};

/// Throws a query error for a pattern past kMaxElements.
Program Compile(const Syntax& pattern);

}  // namespace tammar::internal::pattern
