// Quokka's readers for S3.
#include "api/access.h"
#include "io/cloud/location.h"
#include "io/parquet/parquet_table.h"

namespace tammar {

AnyReader InputEC2ParquetDataset(Names files, const ScanOptions& scan,
                                 const ParquetOptions& options) {
  for (std::string& file : files) {
    if (!internal::IsRemote(file)) file.insert(0, "s3://");
  }
  return internal::FileReader(files, [=] { return internal::OpenParquet(files, options); }, scan);
}

AnyReader InputS3FilesDataset(const std::string& bucket, const std::string& prefix) {
  return InputDiskFilesDataset({internal::Cat("s3://", bucket, '/', prefix, '*')});
}

}  // namespace tammar
