// A small fuzzer: each trial builds a valid input from its seed, damages it and reads it.
#pragma once

#include <random>
#include <string>
#include <string_view>

#include "io/files.h"

namespace tammar::internal::fuzz {

using Random = std::mt19937_64;

/// Returns a number from 0 up to but not including `bound`, which must be positive.
inline size_t Below(size_t bound, Random& random) { return random() % bound; }

/// Makes a few changes, and in one call of eight none. New bytes often come from `alphabet`.
void Mutate(std::string& bytes, std::string_view alphabet, bool keeps_size, Random& random);

/// Returns a file that holds `bytes` until the next call.
DataFile FileOf(const std::string& bytes);

/// Ends the program with a message that names the trial, unless `holds`.
void Expect(bool holds, std::string_view what);

// Each trial returns whether its input was accepted. It may throw only tammar::Error, which counts
// as a refusal.
bool SnappyTrial(Random& random);
bool ParquetTrial(Random& random);
bool CsvTrial(Random& random);
bool JsonTrial(Random& random);
bool SqlTrial(Random& random);
bool SubplanTrial(Random& random);

}  // namespace tammar::internal::fuzz
