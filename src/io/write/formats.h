// The encoders and assemblers of each format, between which encoding.cc chooses.
#pragma once

#include "io/write/encoding.h"

namespace tammar::internal {

inline constexpr int kGzipLevel = 4;

void CheckParquetColumns(const Schema& schema);
std::unique_ptr<Encoder> MakeParquetEncoder(const Encoding& encoding, size_t portion_bytes);
std::unique_ptr<Assembler> MakeParquetAssembler(const std::string& compression,
                                                const Schema& partitions, OutputFile& file);

std::unique_ptr<Encoder> MakeCsvEncoder(const CsvSpelling& spelling,
                                        const std::string& compression);
std::unique_ptr<Assembler> MakeCsvAssembler(const CsvSpelling& spelling,
                                            const std::string& compression,
                                            const std::vector<std::string>& names,
                                            OutputFile& file);

std::unique_ptr<Encoder> MakeJsonEncoder(const JsonSpelling& spelling,
                                         const std::string& compression);
std::unique_ptr<Assembler> MakeJsonAssembler(const JsonSpelling& spelling,
                                             const std::string& compression, OutputFile& file);

}  // namespace tammar::internal
