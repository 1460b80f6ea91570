#include <array>

#include "ops/join/join.h"

namespace tammar::internal {

using enum JoinKind;

const char* Name(JoinKind kind) {
  constexpr std::array kNames = {"inner", "left",       "right",      "full", "semi",
                                 "anti",  "right semi", "right anti", "mark", "single"};
  return kNames.at(static_cast<size_t>(kind));
}

bool OutputsLeft(JoinKind kind) { return kind != kRightSemi && kind != kRightAnti; }

bool OutputsRight(JoinKind kind) { return kind != kSemi && kind != kAnti && kind != kMark; }

bool KeepsUnmatchedLeft(JoinKind kind) {
  return kind == kLeft || kind == kFull || kind == kAnti || kind == kMark || kind == kSingle;
}

bool KeepsUnmatchedRight(JoinKind kind) {
  return kind == kRight || kind == kFull || kind == kRightAnti;
}

}  // namespace tammar::internal
