// Writes JSON. A portion is some objects with separators between them, or is empty. The assembler
// adds the punctuation around and between the portions.
#include "expr/json_writer.h"
#include "io/write/formats.h"
#include "io/write/text_compressor.h"

namespace tammar::internal {
namespace {

struct JsonPunctuation {
  std::string_view before;
  std::string_view between;
  std::string_view after;
  std::string_view empty_file;
};

JsonPunctuation PunctuationOf(const JsonSpelling& spelling) {
  if (spelling.is_array) return {"[\n\t", ",\n\t", "\n]\n", "[]\n"};
  return {"", "\n", "\n", ""};
}

class JsonEncoder : public Encoder {
 public:
  JsonEncoder(const JsonSpelling& spelling, const std::string& compression)
      : spelling_(spelling), compressor_(compression) {}

  void Add(const Batch& batch) override {
    const std::string_view between = PunctuationOf(spelling_).between;
    JsonWriter writer(batch.schema->names(), batch.columns, spelling_.quotes_non_finite);
    for (size_t row = 0; row < batch.rows; ++row) {
      if (!text_.empty()) text_ += between;
      writer.Append(row, text_);
    }
  }

  bool is_full() const override { return text_.size() >= TextCompressor::kPortionBytes; }

  std::string Take() override {
    std::string portion = text_.empty() ? "" : compressor_.Compress(text_);
    text_.clear();
    return portion;
  }

 private:
  JsonSpelling spelling_;
  TextCompressor compressor_;
  std::string text_;
};

class JsonAssembler : public Assembler {
 public:
  JsonAssembler(const JsonSpelling& spelling, const std::string& compression, OutputFile& file)
      : punctuation_(PunctuationOf(spelling)), compressor_(compression), file_(file) {}

  void Append(std::string_view portion) override {
    if (portion.empty()) return;
    const std::string_view before = has_rows_ ? punctuation_.between : punctuation_.before;
    if (!before.empty()) file_.Write(compressor_.Compress(before));
    file_.Write(portion);
    has_rows_ = true;
  }

  void Finish() override {
    file_.Write(compressor_.Compress(has_rows_ ? punctuation_.after : punctuation_.empty_file));
  }

 private:
  JsonPunctuation punctuation_;
  TextCompressor compressor_;
  OutputFile& file_;
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<Encoder> MakeJsonEncoder(const JsonSpelling& spelling,
                                         const std::string& compression) {
  return std::make_unique<JsonEncoder>(spelling, compression);
}

std::unique_ptr<Assembler> MakeJsonAssembler(const JsonSpelling& spelling,
                                             const std::string& compression, OutputFile& file) {
  return std::make_unique<JsonAssembler>(spelling, compression, file);
}

}  // namespace tammar::internal
