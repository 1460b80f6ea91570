// MD5 (RFC 1321), SHA-1 and SHA-256 (FIPS 180-4), and the engine's own hash.
//
// Neither the C++ standard library nor Arrow's API has these digests. OpenSSL does, but Tammar
// needs it only for TLS and clouds, and a scalar function should not fail on a machine that lacks
// it. OpenSSL also hashes one message at a time, while md5() here hashes eight rows at once with
// vector instructions. None of this code protects a secret: requests are signed with OpenSSL.
#include <cmath>

#include "core/hash.h"
#include "expr/functions/plain.h"

namespace tammar::internal {
namespace {

using Table = std::array<uint32_t, 64>;
constexpr size_t kBlockBytes = 64;
constexpr Text kHexDigits = "0123456789abcdef";

uint32_t LeadingFractionBits(double value) {
  return static_cast<uint32_t>((value - std::floor(value)) * 0x1p32);
}

// Pads the message to whole blocks as SHA does: a 1 bit, zeros, and the length in bits, big-endian.
std::string Padded(Text message) {
  std::string blocks(message);
  blocks += '\x80';
  blocks.resize((blocks.size() + 8 + kBlockBytes - 1) / kBlockBytes * kBlockBytes);
  const uint64_t bits = __builtin_bswap64(message.size() * 8);
  std::memcpy(blocks.data() + blocks.size() - 8, &bits, 8);
  return blocks;
}

void AppendHex(uint32_t word, std::string& out) {
  for (int shift = 28; shift >= 0; shift -= 4) out += kHexDigits[word >> shift & 15];
}

// Each step of MD5 depends on the one before, so one message cannot use vector instructions.
// Instead, each lane of a vector works on a message of its own.
constexpr size_t kMd5Lanes = 8;
using Md5Lanes [[gnu::vector_size(4 * kMd5Lanes)]] = uint32_t;
using Md5State = std::array<uint32_t, 4>;

void MixMd5Block(Md5Lanes (&state)[4], const Md5Lanes (&words)[16]) {
  static const Table sines = [] {
    Table table;
    for (int i = 0; i < 64; ++i) table[i] = LeadingFractionBits(std::abs(std::sin(i + 1)));
    return table;
  }();
  Vectorized([&state, &words, constants = sines.data()] {
    constexpr int kShifts[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    Md5Lanes a = state[0];
    Md5Lanes b = state[1];
    Md5Lanes c = state[2];
    Md5Lanes d = state[3];
#pragma GCC unroll 64
    for (size_t i = 0; i < 64; ++i) {
      const size_t round = i / 16;
      const Md5Lanes mixed[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
      const size_t word = std::array{i, 5 * i + 1, 3 * i + 5, 7 * i}[round] % 16;
      const Md5Lanes sum = a + constants[i] + words[word] + mixed[round];
      const int shift = kShifts[round][i % 4];
      a = d;
      d = c;
      c = b;
      b += sum << shift | sum >> (32 - shift);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
  });
}

size_t BlocksOf(Text message) { return (message.size() + 8) / kBlockBytes + 1; }

// Loads one padded block of `message` into a lane. MD5 pads as SHA does, but its length is
// little-endian.
void LoadMd5Block(Text message, size_t block, size_t lane, Md5Lanes (&words)[16]) {
  std::array<char, kBlockBytes> bytes{};
  const size_t first = block * kBlockBytes;
  if (first <= message.size()) {
    const size_t size = message.copy(bytes.data(), kBlockBytes, first);
    if (size < kBlockBytes) bytes[size] = '\x80';
  }
  const uint64_t bits = message.size() * 8;
  if (block + 1 == BlocksOf(message)) std::memcpy(bytes.data() + kBlockBytes - 8, &bits, 8);
  for (size_t word = 0; word < 16; ++word) words[word][lane] = Load<uint32_t>(&bytes[4 * word]);
}

// A lane takes the next message as soon as its own has ended.
std::vector<Md5State> Md5Digests(const Column& messages) {
  constexpr Md5State kStart = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
  constexpr size_t kIdle = SIZE_MAX;
  struct Lane {
    size_t row = kIdle;
    size_t block = 0;
  };
  std::vector<Md5State> digests(messages.size());
  const RowReader<Text> texts(messages);
  std::array<Lane, kMd5Lanes> lanes;
  Md5Lanes state[4] = {};
  Md5Lanes words[16] = {};
  for (size_t next = 0, done = 0; done < digests.size();) {
    for (size_t i = 0; i < kMd5Lanes; ++i) {
      Lane& lane = lanes[i];
      if (lane.row == kIdle && next < digests.size()) {
        lane = {next};
        ++next;
        for (size_t word = 0; word < 4; ++word) state[word][i] = kStart[word];
      }
      if (lane.row != kIdle) LoadMd5Block(texts[lane.row], lane.block, i, words);
    }
    MixMd5Block(state, words);
    for (size_t i = 0; i < kMd5Lanes; ++i) {
      Lane& lane = lanes[i];
      ++lane.block;
      if (lane.row == kIdle || lane.block < BlocksOf(texts[lane.row])) continue;
      digests[lane.row] = {state[0][i], state[1][i], state[2][i], state[3][i]};
      lane = {};
      ++done;
    }
  }
  return digests;
}

Column Md5(Args args) {
  constexpr size_t kDigits = 32;
  const auto out = MakeResult(TypeId::kString, args);
  const std::vector<Md5State> digests = Md5Digests(args[0]);
  for (size_t row = 0; row < digests.size(); ++row) {
    char* const digits = out->heap().Allocate(kDigits);
    const auto bytes = std::bit_cast<std::array<uint8_t, kDigits / 2>>(digests[row]);
    for (size_t i = 0; i < bytes.size(); ++i) {
      digits[2 * i] = kHexDigits[bytes[i] >> 4];
      digits[2 * i + 1] = kHexDigits[bytes[i] & 15];
    }
    StoreRow(*out, row, Text(digits, kDigits));
  }
  return Column(out);
}

// Gives one half of the digest as a little-endian integer.
template <size_t kHalf>
Column Md5Half(Args args) {
  const auto out = MakeResult(TypeId::kUInt64, args);
  std::ranges::transform(
      Md5Digests(args[0]), out->mutable_values<Int128>(),
      [](const Md5State& words) { return Int128{words[2 * kHalf + 1]} << 32 | words[2 * kHalf]; });
  return Column(out);
}

std::string Sha1(Text message) {
  // The square roots of 2, 3, 5 and 10, times 2^30.
  constexpr uint32_t kRoots[] = {0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xCA62C1D6};
  std::array<uint32_t, 5> state = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
  const std::string blocks = Padded(message);
  for (size_t at = 0; at < blocks.size(); at += kBlockBytes) {
    std::array<uint32_t, 80> words;
    std::array<uint32_t, 5> working = state;
#pragma GCC unroll 80
    for (size_t i = 0; i < words.size(); ++i) {
      words[i] = i < 16 ? __builtin_bswap32(Load<uint32_t>(&blocks[at + 4 * i]))
                        : std::rotl(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
      const auto [a, b, c, d, e] = working;
      const uint32_t mixed =
          std::array{(b & c) | (~b & d), b ^ c ^ d, (b & c) | (b & d) | (c & d), b ^ c ^ d}[i / 20];
      working = {std::rotl(a, 5) + mixed + e + kRoots[i / 20] + words[i], a, std::rotl(b, 30), c,
                 d};
    }
    for (size_t i = 0; i < state.size(); ++i) state[i] += working[i];
  }
  std::string digest;
  for (const uint32_t word : state) AppendHex(word, digest);
  return digest;
}

// SHA-256's constants are the leading fractional bits of the roots of the first primes.
Table RootTable(double (*root)(double)) {
  Table table;
  for (int number = 2, count = 0; count < 64; ++number) {
    int divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor != number) continue;
    table[count] = LeadingFractionBits(root(number));
    ++count;
  }
  return table;
}

std::string Sha256(Text message) {
  using std::rotr;
  static const Table square_roots = RootTable(std::sqrt);
  static const Table cube_roots = RootTable(std::cbrt);
  std::array<uint32_t, 8> state;
  std::copy_n(square_roots.begin(), state.size(), state.begin());
  const std::string blocks = Padded(message);
  for (size_t at = 0; at < blocks.size(); at += kBlockBytes) {
    Table words;
    for (size_t i = 0; i < 16; ++i)
      words[i] = __builtin_bswap32(Load<uint32_t>(&blocks[at + 4 * i]));
    for (size_t i = 16; i < 64; ++i) {
      const uint32_t x = words[i - 15];
      const uint32_t y = words[i - 2];
      words[i] = words[i - 16] + (rotr(x, 7) ^ rotr(x, 18) ^ x >> 3) + words[i - 7] +
                 (rotr(y, 17) ^ rotr(y, 19) ^ y >> 10);
    }
    std::array<uint32_t, 8> working = state;
    for (size_t i = 0; i < 64; ++i) {
      const auto [a, b, c, d, e, f, g, h] = working;
      const uint32_t first = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                             cube_roots[i] + words[i];
      const uint32_t second =
          (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      working = {first + second, a, b, c, d + first, e, f, g};
    }
    for (size_t i = 0; i < state.size(); ++i) state[i] += working[i];
  }
  std::string digest;
  for (const uint32_t word : state) AppendHex(word, digest);
  return digest;
}

Column HashArguments(Args args) {
  std::vector<uint64_t> hashes(args[0].size());
  HashRows(args, hashes.size(), hashes.data());
  auto out = Vector::Make(TypeId::kUInt64, hashes.size());
  std::ranges::copy(hashes, out->mutable_values<Int128>());
  return Column(std::move(out));
}

}  // namespace

void AddDigests(Registry& registry) {
  for (const Type& type : {Type(TypeId::kString), Type(TypeId::kBinary)}) {
    registry.AddKernel("md5", {type}, TypeId::kString, Md5);
    registry.AddKernel("md5_number_upper", {type}, TypeId::kUInt64, Md5Half<0>);
    registry.AddKernel("md5_number_lower", {type}, TypeId::kUInt64, Md5Half<1>);
    registry.AddKernel("sha1", {type}, TypeId::kString, PlainKernel(TypeId::kString, Sha1));
    registry.AddKernel("sha256", {type}, TypeId::kString, PlainKernel(TypeId::kString, Sha256));
  }
  registry.Add("hash", 1, Registry::kAnyCount,
               [](const Nodes& args) { return KernelNode(TypeId::kUInt64, args, HashArguments); });
}

}  // namespace tammar::internal
