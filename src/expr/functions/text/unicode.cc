// The functions that need Unicode's tables: letter case, accents, normal forms and collations.
#include "core/ascii.h"
#include "expr/arrow_call.h"
#include "expr/functions/plain.h"
#include "expr/functions/text/families.h"
#include "expr/functions/text/graphemes.h"
#include "expr/nested.h"

namespace tammar::internal {
namespace {

std::string Reverse(Text text) {
  if (IsAscii(text)) return {text.rbegin(), text.rend()};
  std::string result(text);
  while (!text.empty()) {
    const Text cluster = TakeGrapheme(text);
    result.replace(text.size(), cluster.size(), cluster);
  }
  return result;
}

int32_t FirstCode(Text text) {
  return text.empty() ? -1 : static_cast<int32_t>(DecodeCharacter(TakeCharacter(text)));
}

std::string CharacterOf(int64_t code) {
  if (code < 0 || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
    Fail(Fault::kData, code, " is not the code of a character");
  }
  return EncodeCharacter(code);
}

// Changes the case of all ASCII text in one vectorized pass. If a byte turns out not to be ASCII,
// Arrow does the whole column instead.
Column ChangeCase(const Column& column, bool to_upper) {
  const Column flat(column.Flat());
  auto out = MakeResult(TypeId::kString, {&flat, 1});
  const std::span texts(flat.vector()->values<StringView>(), flat.size());
  size_t size = 0;
  for (const StringView& text : texts) size += text.size();
  Buffer buffer(size);
  char* next = buffer.as();
  for (const StringView& text : texts) next = std::copy_n(text.data(), text.size(), next);
  const uint8_t seen = Vectorized([size, start = buffer.as<uint8_t>(), a = to_upper ? 'a' : 'A'] {
    uint8_t* __restrict bytes = start;
    uint8_t bits = 0;
    for (size_t i = 0; i < size; ++i) {
      bits |= bytes[i];
      bytes[i] ^= static_cast<uint8_t>(bytes[i] - a) < 26 ? 0x20 : 0;
    }
    return bits;
  });
  if (seen > 127) return CallArrow(to_upper ? "utf8_upper" : "utf8_lower", flat);
  next = buffer.as();
  for (size_t row = 0; row < texts.size(); ++row) {
    StoreRow(*out, row, Text(next, texts[row].size()));
    next += texts[row].size();
  }
  out->Retain(std::make_shared<Buffer>(std::move(buffer)));
  return Column(std::move(out));
}

bool AreAscii(const Column& texts) {
  for (size_t row = 0; row < texts.size(); ++row) {
    if (!IsAscii(texts.At<StringView>(row).view())) return false;
  }
  return true;
}

Column Compose(const Column& texts) { return AreAscii(texts) ? texts : ComposeCharacters(texts); }

std::string WithoutMarks(Text text) {
  std::string kept;
  while (!text.empty()) {
    const Text character = TakeCharacter(text);
    if (!IsCombiningMark(DecodeCharacter(character))) kept += character;
  }
  return kept;
}

Column StripAccents(const Column& texts) {
  if (AreAscii(texts)) return texts;
  const Column apart = DecomposeCharacters(texts);
  return ComposeCharacters(PlainKernel(TypeId::kString, WithoutMarks)({&apart, 1}));
}

// Maps text to a key whose bytes compare as the collation says.
class Collation {
 public:
  // `name` has one or more words, with dots between them.
  explicit Collation(const std::string& name) {
    const std::string lower = AsciiLower(name);
    std::vector<Text> words;
    SplitText(lower, ".", words);
    for (const Text word : words) {
      if (word == "nocase") {
        ignores_case_ = true;
      } else if (word == "noaccent") {
        ignores_accents_ = true;
      } else if (word == "nfc") {
        composes_ = true;
      } else if (words.size() > 1 || (word != "binary" && word != "c" && word != "posix")) {
        Fail(Fault::kQuery, "unknown collation '", name,
             "'; there are binary, and nocase, noaccent and nfc, which combine with dots");
      }
    }
  }

  // Inside nested values, it maps each text and keeps the rest.
  Column KeysOf(const Column& column) const {
    const Type& type = column.type();
    if (column.size() == 0) return column;
    if (type.is(TypeId::kString)) return KeysOfTexts(column);
    if (ItemType(type)) {
      Lists lists = SplitLists(column);
      lists.items = KeysOf(lists.items);
      return JoinLists(type, lists, {&column, 1});
    }
    std::vector<Column> fields;
    const size_t count = StructFields(type).value_or(std::vector<Field>()).size();
    for (size_t i = 0; i < count; ++i) {
      fields.push_back(KeysOf(StructField(column, i)));
    }
    return fields.empty() ? column : JoinStruct(type, fields, {&column, 1});
  }

 private:
  Column KeysOfTexts(Column texts) const {
    if (ignores_case_) texts = ChangeCase(texts, false);
    if (ignores_accents_) return StripAccents(texts);
    return composes_ ? Compose(texts) : texts;
  }

  bool ignores_case_ = false;
  bool ignores_accents_ = false;
  bool composes_ = false;
};

NodePtr BindCollationKey(const Nodes& args) {
  const Collation collation(ConstantText(args[1], "the name of a collation"));
  const bool is_nested = args[0]->type.is(TypeId::kNested);
  if (!is_nested && !Converts(*args[0], TypeId::kString)) return nullptr;
  const NodePtr value = is_nested ? args[0] : CastNode(args[0], TypeId::kString);
  return KernelNode(value->type, {value}, [=](Args values) { return collation.KeysOf(values[0]); });
}

}  // namespace

void AddUnicode(Registry& registry) {
  const Type text = TypeId::kString;
  registry.AddKernel("lower lcase", {text}, text,
                     [](Args args) { return ChangeCase(args[0], false); });
  registry.AddKernel("upper ucase", {text}, text,
                     [](Args args) { return ChangeCase(args[0], true); });
  registry.AddKernel("nfc_normalize", {text}, text, [](Args args) { return Compose(args[0]); });
  registry.AddKernel("strip_accents", {text}, text,
                     [](Args args) { return StripAccents(args[0]); });
  registry.Add("collation_key", 2, 2, BindCollationKey);
  AddPlain(registry, "reverse", Reverse);
  AddPlain(registry, "unicode ord", FirstCode);
  AddPlain(registry, "ascii", +[](Text value) { return std::max(FirstCode(value), 0); });
  AddPlain(registry, "chr", CharacterOf, Effect::kMayFail);
}

}  // namespace tammar::internal
