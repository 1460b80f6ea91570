// Lets a caller cancel waits and long loops, as on Ctrl-C, in code that does not know its caller.
#pragma once

#include <chrono>
#include <functional>

namespace tammar::internal {

/// How long a wait may go without a call of InterruptScope::Check.
inline constexpr std::chrono::milliseconds kInterruptInterval{50};

/// While a scope lives, Check calls its `poll` on this thread, at most once per kInterruptInterval.
/// To cancel the work, `poll` throws, and the exception propagates out of Check.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<void()> poll);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

  /// Polls the innermost scope. Does nothing outside a scope.
  static void Check();

 private:
  std::function<void()> poll_;
  std::chrono::steady_clock::time_point due_;
  InterruptScope* outer_;
};

/// Sleeps for `length`, and calls InterruptScope::Check meanwhile.
void SleepInterruptibly(std::chrono::duration<double> length);

}  // namespace tammar::internal
