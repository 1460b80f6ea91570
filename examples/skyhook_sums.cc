// A plain Acero program that sums the costs of 2019 by tag, where the table "nyc-taxi" is stored.
//
//   TAMMAR_TOKEN=... skyhook_sums grpc://HOST:PORT
//   skyhook_sums CEPH_CONFIG POOL USER CLUSTER
#include <arrow/compute/api_aggregate.h>
#include <arrow/table.h>
#include <tammar/skyhook.h>

#include <iostream>

namespace {

namespace acero = arrow::acero;
namespace cp = arrow::compute;

arrow::Status PrintSums(const std::vector<std::string>& args) {
  ARROW_ASSIGN_OR_RAISE(const auto connection,
                        args.size() == 1
                            ? tammar::MakeSkyhookConnection(args[0])
                            : tammar::MakeSkyhookConnection(args[0], args[1], args[2], args[3]));
  for (const auto& [name, schema] : connection->catalog()) {
    std::cout << "table " << name << " has " << schema->num_fields() << " columns\n";
  }

  ARROW_ASSIGN_OR_RAISE(const auto taxi, connection->MakeNamedTableOptions("nyc-taxi"));
  const acero::Declaration server_side = acero::Declaration::Sequence({
      {"named_table", taxi},
      {"filter", acero::FilterNodeOptions(cp::equal(cp::field_ref("year"), cp::literal(2019)))},
      {"aggregate", acero::AggregateNodeOptions({{"hash_sum", nullptr, "cost", "total"}}, {"tag"})},
  });

  std::shared_ptr<arrow::Table> sums;
  ARROW_RETURN_NOT_OK(acero::DeclarationToStatus(acero::Declaration::Sequence({
      {"skyhook_source", tammar::SkyhookSourceNodeOptions(server_side, connection)},
      {"table_sink", acero::TableSinkNodeOptions(&sums)},
  })));

  for (int64_t row = 0; row < sums->num_rows(); ++row) {
    ARROW_ASSIGN_OR_RAISE(const auto tag, sums->GetColumnByName("tag")->GetScalar(row));
    ARROW_ASSIGN_OR_RAISE(const auto total, sums->GetColumnByName("total")->GetScalar(row));
    std::cout << tag->ToString() << '\t' << total->ToString() << '\n';
  }
  return arrow::Status::OK();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 && argc != 5) {
    std::cerr << "usage: skyhook_sums ADDRESS | CEPH_CONFIG POOL USER CLUSTER\n";
    return 2;
  }
  const arrow::Status status = PrintSums({argv + 1, argv + argc});
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
