#include <arrow/util/compression.h>

#include "core/arrow_status.h"
#include "io/parquet/hybrid_decoder.h"
#include "io/parquet/plain_decoder.h"
#include "io/parquet/snappy.h"
#include "parquet/fixtures.h"
#include "support/simd.h"

namespace tammar::internal::pq {
namespace {

Bytes Padded(const std::string& text) {
  auto buffer = std::make_shared<Buffer>(Buffer::Zeroed(text.size()));
  text.copy(buffer->as(), text.size());
  return Bytes::Of(std::move(buffer), text.size());
}

const uint8_t* Raw(const std::string& text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}
uint8_t* Raw(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }

arrow::util::Codec& ArrowSnappy() {
  static const auto codec = Unwrap(arrow::util::Codec::Create(arrow::Compression::SNAPPY));
  return *codec;
}

std::string Compress(const std::string& text) {
  std::string out(ArrowSnappy().MaxCompressedLen(text.size(), Raw(text)), '\0');
  out.resize(Unwrap(ArrowSnappy().Compress(text.size(), Raw(text), out.size(), Raw(out))));
  return out;
}

std::optional<std::string> DecompressWithArrow(const std::string& stream, size_t most) {
  std::string out(most, '\0');
  const auto size = ArrowSnappy().Decompress(stream.size(), Raw(stream), out.size(), Raw(out));
  return size.ok() ? std::optional(out.substr(0, *size)) : std::nullopt;
}

std::optional<std::string> Decompress(const std::string& stream) {
  try {
    const Bytes bytes = SnappyDecompress(Padded(stream));
    return std::string(bytes.data, bytes.data + bytes.size);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Returns noise, repeats from near and far, and rising integers, in segments of up to `longest`
// bytes.
std::string Compressible(size_t size, size_t longest, std::mt19937& random) {
  std::string text;
  while (text.size() < size) {
    const size_t length = 1 + random() % longest;
    const size_t kind = text.empty() ? 0 : random() % 4;
    const size_t offset = 1 + random() % std::clamp<size_t>(text.size(), 1, kind == 1 ? 20 : 70000);
    for (size_t i = 0; i < length; ++i) {
      const uint64_t number = text.size() / 8;
      text += static_cast<char>(kind == 0   ? random()
                                : kind == 3 ? number >> text.size() % 8 * 8
                                            : text[text.size() - offset]);
    }
  }
  return text.substr(0, size);
}

// Returns values of `width` bytes that rise by up to `jump`, each repeated up to `repeats` times.
std::string RisingNumbers(size_t size, size_t width, size_t jump, size_t repeats,
                          std::mt19937& random) {
  std::string text;
  for (UInt128 number = 0; text.size() < size; number += 1 + random() % jump) {
    for (size_t left = 1 + random() % repeats; left > 0; --left) {
      text.append(reinterpret_cast<const char*>(&number), width);
    }
  }
  return text;
}

class Decoder : public testing::TestWithParam<Simd> {
  SimdLimit limit_{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(VectorInstructions, Decoder, testing::ValuesIn(kSimdLevels));

TEST_P(Decoder, SnappyInvertsArrowsCompressor) {
  std::mt19937 random(1);
  for (const size_t size : {0, 1, 15, 16, 17, 61, 300, 5000, 65536, 65537, 131072, 400000}) {
    for (const size_t longest : {6, 40, 3000}) {
      const std::string text = Compressible(size, longest, random);
      ASSERT_TRUE(Decompress(Compress(text)) == text) << size << ' ' << longest;
    }
  }
}

TEST_P(Decoder, SnappyReadsColumnsOfNumbersAsArrowDoes) {
  std::mt19937 random(3);
  for (size_t width = 1; width <= 16; ++width) {
    for (const size_t repeats : {1, 7, 100}) {
      const std::string text =
          RisingNumbers(30000, width, size_t{1} << random() % 24, repeats, random);
      const std::string stream = Compress(text);
      ASSERT_TRUE(Decompress(stream) == text) << width << ' ' << repeats;
      for (int trial = 0; trial < 50; ++trial) {
        std::string damaged = stream;
        Mutate(damaged, random);
        ASSERT_TRUE(Decompress(damaged) == DecompressWithArrow(damaged, 2 * text.size())) << width;
      }
    }
  }
}

TEST_P(Decoder, SnappyReadsLiteralsAndCopiesOfEachLength) {
  std::mt19937 random(5);
  for (size_t literal = 1; literal <= 18; ++literal) {
    for (size_t copy = 4; copy <= 34; ++copy) {
      std::string text;
      while (text.size() < 20000) {
        for (size_t i = 0; i < copy; ++i) text += static_cast<char>('0' + i);
        for (size_t i = 0; i < literal; ++i) text += static_cast<char>(random());
      }
      ASSERT_TRUE(Decompress(Compress(text)) == text) << literal << ' ' << copy;
    }
  }
}

TEST_P(Decoder, SnappyTakesFourByteOffsets) {
  EXPECT_EQ(Decompress({"\x07\x04xy\x13\x02\0\0\0", 9}), "xyxyxyx");
}

TEST_P(Decoder, SnappyDoesNotCopyASingleLiteral) {
  const Bytes input = Padded("\x03\x08one");
  EXPECT_EQ(SnappyDecompress(input).data, input.data + 2);
}

TEST_P(Decoder, SnappyJudgesDamagedStreamsAsArrowDoes) {
  std::mt19937 random(2);
  for (const auto& [size, trials] : {std::pair{40, 4000}, {900, 4000}, {200000, 150}}) {
    const std::string stream = Compress(Compressible(size, 20, random));
    for (int trial = 0; trial < trials; ++trial) {
      std::string damaged = stream;
      Mutate(damaged, random);
      ASSERT_TRUE(Decompress(damaged) == DecompressWithArrow(damaged, 2 * size)) << trial;
    }
  }
}

// Appends runs of both kinds to `bytes`, a bit at a time, and returns their values.
std::vector<uint32_t> RandomRuns(unsigned width, std::string& bytes, std::mt19937& random) {
  std::vector<uint32_t> values;
  const auto append = [&](size_t count, size_t bits_each) {
    const size_t start = bytes.size();
    bytes.resize(start + count * bits_each / 8);
    for (size_t i = 0; i < count; ++i) {
      values.push_back(random() & ((uint64_t{1} << width) - 1));
      for (size_t bit = 0, at = i * bits_each; bit < width; ++bit, ++at) {
        bytes[start + at / 8] |= static_cast<char>((values.back() >> bit & 1) << at % 8);
      }
    }
  };
  while (values.size() < 5000) {
    const size_t header = 2 + random() % 200;
    if (header >= 128) bytes += static_cast<char>(header | 128);
    bytes += static_cast<char>(header >= 128 ? header >> 7 : header);
    if (header % 2 == 1) {
      append(header / 2 * 8, width);
    } else {
      append(1, (width + 7) / 8 * 8);
      values.resize(values.size() + header / 2 - 1, values.back());
    }
  }
  return values;
}

// Reads about one in `step` of `count` values, in windows. Returns their positions and values.
std::vector<std::pair<size_t, uint32_t>> ReadRuns(HybridDecoder decoder, size_t count, size_t step,
                                                  std::mt19937& random) {
  std::vector<std::pair<size_t, uint32_t>> read;
  for (size_t first = 0; first < count;) {
    const size_t width = std::min<size_t>(1 + random() % 3000, count - first);
    std::vector<uint32_t> offsets;
    for (uint32_t i = 0; i < width; ++i) {
      if (random() % step == 0) offsets.push_back(i);
    }
    const Selection selection{first, step == 1 ? nullptr : offsets.data(), offsets.size()};
    const auto out = Indices::Make(selection.size);
    decoder.Read(selection, out->data());
    for (size_t i = 0; i < selection.size; ++i) read.emplace_back(selection[i], (*out)[i]);
    first += width + random() % 20;
  }
  return read;
}

TEST_P(Decoder, RunsOfEveryWidthReadThroughAnySelection) {
  std::mt19937 random(3);
  for (unsigned width = 0; width <= 32; ++width) {
    std::string bytes;
    const std::vector<uint32_t> values = RandomRuns(width, bytes, random);
    for (const size_t step : {1, 2, 9, 700}) {
      for (const auto& [at, value] :
           ReadRuns({Padded(bytes), width}, values.size(), step, random)) {
        ASSERT_EQ(value, values[at]) << "width " << width << ", step " << step << ", at " << at;
      }
    }
  }
}

TEST_P(Decoder, MarksTheValuesThatEqualALevel) {
  std::mt19937 random(5);
  for (const auto& [width, level] : {std::pair{1U, 1U}, {1U, 0U}, {2U, 3U}, {3U, 5U}}) {
    std::string bytes;
    const std::vector<uint32_t> values = RandomRuns(width, bytes, random);
    HybridDecoder decoder(Padded(bytes), width);
    for (size_t first = 0; first < values.size();) {
      const size_t count = std::min<size_t>(random() % 300, values.size() - first);
      std::vector<uint64_t> marks(count / 64 + 2, UINT64_MAX);
      decoder.MarkEqual(first, count, level, marks.data());
      for (size_t i = 0; i < 64 * marks.size(); ++i) {
        ASSERT_EQ((marks[i / 64] >> i % 64) & 1, i < count && values[first + i] == level)
            << "width " << width << ", at " << first << " + " << i;
      }
      first += count + random() % 20;
    }
  }
}

TEST_P(Decoder, DamagedRunsFailOrKeepTheirWidth) {
  std::mt19937 random(4);
  int failures = 0;
  for (unsigned width = 1; width < 32; width += 3) {
    std::string bytes;
    const size_t count = RandomRuns(width, bytes, random).size();
    for (size_t trial = 0; trial < 40; ++trial) {
      std::string damaged = bytes;
      Mutate(damaged, random);
      const std::string error = ErrorOf([&] {
        for (const auto& read : ReadRuns({Padded(damaged), width}, count, 1 + trial % 7, random)) {
          ASSERT_EQ(read.second >> width, 0);
        }
      });
      if (error != "no error") ++failures;
    }
  }
  EXPECT_GT(failures, 0);
}

TEST_P(Decoder, PlainValuesStayWithinTheirPage) {
  const Storage text{TypeId::kString, Physical::kBytes, 4};
  const auto read = [](const Storage& storage, const std::string& bytes, size_t count) {
    return ErrorOf([&] { PlainDecoder(storage, Padded(bytes)).ReadAll(count); });
  };
  const std::string is_short = "a page holds fewer values than it should";
  EXPECT_EQ(read(text, {"\2\0\0\0ab", 6}, 1), "no error");
  EXPECT_EQ(read(text, {"\3\0\0\0ab", 6}, 1), is_short);
  EXPECT_EQ(read(text, "\xFF\xFF\xFF\xFFxy", 1), is_short);
  EXPECT_EQ(read(text, {"\2\0\0\0a\xC3", 6}, 1), "text is not UTF-8");
  EXPECT_EQ(read({TypeId::kInt64, Physical::kInt64, 8}, std::string(15, 'x'), 2), is_short);
}

}  // namespace
}  // namespace tammar::internal::pq
