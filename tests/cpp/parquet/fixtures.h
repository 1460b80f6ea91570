// Writes Parquet files with Arrow, and reads them with the scan and with Arrow's own reader.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "io/parquet/parquet_table.h"
#include "support/data.h"
#include "support/drive.h"

namespace tammar::internal {

struct FileStyle {
  std::string codec = "snappy";
  bool version2 = false;
  bool dictionary = true;
  /// Delta and byte-stream-split encodings, and INT96.
  bool rare_encodings = false;
  bool integer_decimals = false;
  bool statistics = true;
  int page_bytes = 1 << 20;
  int dictionary_bytes = 1 << 20;
  int group_rows = 1 << 20;
};

/// Returns styles that between them take every path of the decoders.
std::vector<FileStyle> ManyFormats();

/// Returns a column "id" of 0, 1, 2 and so on, and a column of every type. `fixtures.cc` has their
/// names.
Batch RandomRows(size_t rows, double null_share, unsigned seed);

/// Changes a few bytes, and sometimes the length.
void Mutate(std::string& bytes, std::mt19937& random);

inline ExprPtr Int(int64_t value) { return Literal(Value::Integer(TypeId::kInt64, value)); }
inline ExprPtr Text(const std::string& value) { return Literal(Value::String(value)); }
inline ExprPtr Real(double value) { return Literal(Value::Double(value)); }
inline ExprPtr Compare(const std::string& column, const std::string& function, ExprPtr value) {
  return Call(function, {ColumnRef(column), std::move(value)});
}

class ParquetTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override { std::filesystem::remove_all(folder_); }

  /// Both return the file's path.
  std::string Write(const Batch& rows, const FileStyle& format = {},
                    const std::string& name = "t.parquet") const;
  std::string WriteBytes(const std::string& bytes, const std::string& name) const;
  static std::string BytesOf(const std::string& path);
  static Batch ReadWithArrow(const std::string& path);

  static TablePtr Open(const std::string& path) { return OpenParquet({path}, {}); }
  static std::vector<Batch> Read(const TablePtr& table, const ScanRequest& request,
                                 size_t batch_rows = 4096) {
    return TestChannel({.batch_rows = batch_rows}).Read(table->Scan(request));
  }
  static void ExpectRows(const std::vector<Batch>& actual, const Batch& expected);

  std::string folder_;
};

}  // namespace tammar::internal
