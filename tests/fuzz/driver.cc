// Usage: fuzz [TRIALS [FIRST_SEED [TARGET]]]. A seed alone decides its trial.
#include <arrow/memory_pool.h>
#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "core/error.h"
#include "fuzz.h"
#include "tests/cpp/support/simd.h"

// This is declared here because clang-tidy does not have the sanitizer's header.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void __sanitizer_set_death_callback(void (*callback)());

// Damaged sizes may ask for any amount of memory, which the readers report as an error.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" __attribute__((visibility("default"))) const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=256:handle_abort=1";
}

namespace tammar::internal::fuzz {
namespace {

struct Target {
  const char* name;
  bool (*trial)(Random&);
};
constexpr std::array<Target, 6> kTargets{{{"snappy", SnappyTrial},
                                          {"parquet", ParquetTrial},
                                          {"csv", CsvTrial},
                                          {"json", JsonTrial},
                                          {"sql", SqlTrial},
                                          {"subplan", SubplanTrial}}};

std::string current_trial;

void NameTrial() {
  std::fprintf(stderr, "To repeat: make fuzz ARGS=\"%s\"\n", current_trial.c_str());
}

void Run(const Target& target, uint64_t trials, uint64_t first_seed) {
  uint64_t accepted = 0;
  for (uint64_t seed = first_seed; seed < first_seed + trials; ++seed) {
    current_trial = Cat("1 ", seed, " ", target.name);
    const SimdLimit limit(kSimdLevels.at(seed % kSimdLevels.size()));
    Random random(seed);
    try {
      accepted += target.trial(random) ? 1 : 0;
    } catch (const Error& error) {
      Expect(error.fault() != Fault::kEngine, error.what());
    }
  }
  std::puts(Cat(target.name, ": ", accepted, " of ", trials, " inputs accepted").c_str());
  Expect(trials < 100 || (accepted > 0 && accepted < trials), "all trials ended alike");
}

}  // namespace

void Mutate(std::string& bytes, std::string_view alphabet, bool keeps_size, Random& random) {
  const size_t changes = Below(8, random) == 0 ? 0 : 1 + Below(4, random);
  for (size_t i = 0; i < changes && !bytes.empty(); ++i) {
    const size_t at = Below(bytes.size(), random);
    const char byte = Below(4, random) == 0 ? static_cast<char>(random())
                                            : alphabet[Below(alphabet.size(), random)];
    const std::string piece = bytes.substr(Below(bytes.size(), random), 1 + Below(12, random));
    switch (Below(keeps_size ? 4 : 7, random)) {
      case 0:
        bytes[at] = byte;
        break;
      case 1:
        bytes[at] = static_cast<char>(bytes[at] ^ (1 << Below(8, random)));
        break;
      case 2:
        bytes[at] = static_cast<char>(bytes[at] + (Below(2, random) == 0 ? 1 : -1));
        break;
      case 3:
        piece.copy(&bytes[at], bytes.size() - at);
        break;
      case 4:
        bytes.insert(at, 1, byte);
        break;
      case 5:
        bytes.insert(at, piece);
        break;
      default:
        bytes.erase(at, Below(4, random) == 0 ? bytes.size() : piece.size());
    }
  }
}

DataFile FileOf(const std::string& bytes) {
  static const std::string kPath = Cat("/dev/fd/", memfd_create("input", 0));
  std::ofstream(kPath, std::ios::binary) << bytes;
  return {.path = kPath, .size = std::ssize(bytes), .modified_nanos = DataFile::kNeverModified};
}

void Expect(bool holds, std::string_view what) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", std::string(what).c_str());
  std::abort();
}

}  // namespace tammar::internal::fuzz

int main(int count, char** arguments) {
  namespace fuzz = tammar::internal::fuzz;
  __sanitizer_set_death_callback(fuzz::NameTrial);
  // The address sanitizer cannot see into the memory of Arrow's own allocators.
  fuzz::Expect(arrow::default_memory_pool()->backend_name() == "system",
               "set ARROW_DEFAULT_MEMORY_POOL=system");
  const uint64_t trials = count > 1 ? std::stoull(arguments[1]) : 5000;
  const uint64_t first_seed = count > 2 ? std::stoull(arguments[2]) : 0;
  bool has_run = false;
  for (const fuzz::Target& target : fuzz::kTargets) {
    if (count > 3 && std::string_view(arguments[3]) != target.name) continue;
    fuzz::Run(target, trials, first_seed);
    has_run = true;
  }
  fuzz::Expect(has_run, "the targets are snappy, parquet, csv, json, sql and subplan");
}
