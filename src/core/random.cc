#include "core/random.h"

#include <random>
#include <utility>

#include "core/hash.h"

namespace tammar::internal {
namespace {

thread_local uint64_t* scoped_state = nullptr;

}  // namespace

RandomScope::RandomScope(uint64_t& state) : outer_(std::exchange(scoped_state, &state)) {}
RandomScope::~RandomScope() { scoped_state = outer_; }

uint64_t NextRandom() {
  if (scoped_state == nullptr) {
    std::random_device device;
    return uint64_t{device()} << 32 | device();
  }
  // The state is a counter with an odd step, whose values are then scrambled.
  *scoped_state += 0x9E3779B97F4A7C15;
  const uint64_t step = *scoped_state;
  return MixBits(step, step ^ 0xD6E8FEB86659FD93);
}

}  // namespace tammar::internal
