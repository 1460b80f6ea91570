#include "api/run_report.h"

#include <iomanip>
#include <sstream>

namespace tammar::internal {
namespace {

double Megabytes(size_t bytes) { return static_cast<double>(bytes) / 1e6; }

}  // namespace

std::string ReportRun(const RunStats& stats) {
  using std::setw;
  std::ostringstream out;
  out << std::fixed << std::setprecision(1);
  out << "actor channels         rows   time ms  memory MB  operator\n";
  for (const OperatorStats& op : stats.operators) {
    out << setw(5) << op.actor << setw(9) << op.channels << setw(13) << op.rows << setw(10)
        << op.seconds * 1e3 << setw(11) << Megabytes(op.peak_bytes) << "  " << op.description
        << '\n';
  }
  for (const std::string& decision : stats.decisions) out << decision << '\n';
  out << stats.seconds * 1e3 << " ms in all; MB read " << Megabytes(stats.bytes_read)
      << ", shuffled " << Megabytes(stats.bytes_shuffled) << ", spilled "
      << Megabytes(stats.bytes_spilled) << '\n';
  if (stats.columnar_batches + stats.row_batches > 0) {
    out << "row executors took " << stats.columnar_batches << " batches whole and "
        << stats.row_batches << " row by row\n";
  }
  return out.str();
}

}  // namespace tammar::internal
