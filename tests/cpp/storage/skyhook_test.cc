// The node skyhook_source against a server in this process. A busy server makes it split the
// declaration by fragments, as Ceph does.
#include "tammar/skyhook.h"

#include <arrow/compute/api_aggregate.h>
#include <arrow/compute/api_scalar.h>
#include <arrow/compute/api_vector.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "core/arrow_status.h"
#include "storage/acero/plans.h"
#include "storage/files/stored_files.h"
#include "storage_server/server.h"

namespace tammar::internal::storage {
namespace {

using Steps = std::vector<acero::Declaration>;

constexpr int kFiles = 3;
constexpr int kFileRows = 100000;

class Skyhook : public testing::TestWithParam<int> {
 protected:
  static void SetUpTestSuite() {
    std::filesystem::create_directory(Folder());
    for (int file = 0, n = 0; file < kFiles; ++file) {
      std::ofstream out(Folder() / Cat(file, ".csv"));
      out << "n,tag\n";
      for (int row = 0; row < kFileRows; ++row, ++n) out << n << ",tag" << n % 3 << '\n';
    }
  }
  static void TearDownTestSuite() { std::filesystem::remove_all(Folder()); }
  static std::filesystem::path Folder() { return Cat(testing::TempDir(), "skyhook-", getpid()); }

  acero::Declaration OverTable(Steps steps) const {
    steps.insert(steps.begin(), {"named_table", Unwrap(connection_->MakeNamedTableOptions("t"))});
    return acero::Declaration::Sequence(std::move(steps));
  }

  acero::Declaration Remote(Steps steps) const {
    return {"skyhook_source", SkyhookSourceNodeOptions(OverTable(std::move(steps)), connection_)};
  }

  // The same steps in plain Acero, without going through Substrait.
  void ExpectAsInAcero(const Steps& steps) const {
    const auto files = std::make_shared<StoredFiles>("t", ListTableFiles({Folder()}));
    const acero::Declaration local =
        BindTables(OverTable(steps), [&](const TableUse& use) -> OpenStream<ArrowBatch> {
          return [=] { return Exported(files->Read({0, 1, 2}, use.names())); };
        });
    const auto expected = Unwrap(acero::DeclarationToTable(local, /*use_threads=*/false));
    const auto actual = Unwrap(acero::DeclarationToTable(Remote(steps)));
    EXPECT_GT(expected->num_rows(), 0);
    EXPECT_TRUE(actual->Equals(*expected)) << actual->ToString() << expected->ToString();
  }

  Server server_{{{"t", {Folder()}}}, "127.0.0.1", 0, {"secret"}, /*max_plans=*/GetParam()};
  std::shared_ptr<SkyhookConnection> connection_ =
      Unwrap(MakeSkyhookConnection(StorageSettings{server_.location(), "secret"}));
};

INSTANTIATE_TEST_SUITE_P(MaxPlans, Skyhook, testing::Values(0, 8));

acero::Declaration Where(cp::Expression condition) {
  return {"filter", acero::FilterNodeOptions(std::move(condition))};
}

acero::Declaration ByTag() {
  return {"order_by", acero::OrderByNodeOptions(cp::Ordering({cp::SortKey("tag")}))};
}

TEST_P(Skyhook, GivesFinalAggregates) {
  const std::vector<cp::Aggregate> merged = {{"hash_sum", nullptr, "n", "total"},
                                             {"hash_max", nullptr, "n", "most"},
                                             {"hash_count_all", "rows"}};
  ExpectAsInAcero({{"aggregate", acero::AggregateNodeOptions(merged, {"tag"})}, ByTag()});
  ExpectAsInAcero(
      {{"aggregate", acero::AggregateNodeOptions({{"hash_mean", nullptr, "n", "mean"}}, {"tag"})},
       ByTag()});
  ExpectAsInAcero({Where(cp::literal(false)),
                   {"aggregate", acero::AggregateNodeOptions({{"count", nullptr, "n", "count"},
                                                              {"sum", nullptr, "n", "total"}})}});
}

TEST_P(Skyhook, CarriesExpressionsAndKeepsOrder) {
  const cp::Expression n = cp::field_ref("n");
  const auto tags = Unwrap(arrow::json::ArrayFromJSONString(arrow::utf8(), R"(["tag0", "tag2"])"));
  ExpectAsInAcero(
      {Where(cp::call("is_in", {cp::field_ref("tag")}, cp::SetLookupOptions(tags))),
       {"project", acero::ProjectNodeOptions({cp::call("multiply", {n, cp::literal(0.5)}),
                                              cp::call("utf8_upper", {cp::field_ref("tag")})},
                                             {"half", "loud"})},
       {"fetch", acero::FetchNodeOptions(kFileRows, 5)}});
}

TEST_P(Skyhook, RefusesWhatCannotBeSent) {
  const auto rounded = cp::call("round", {cp::field_ref("n")}, cp::RoundOptions(-1));
  const arrow::Status status =
      acero::DeclarationToStatus(Remote({{"project", acero::ProjectNodeOptions({rounded})}}));
  EXPECT_NE(status.message().find("options of 'round'"), std::string::npos) << status;
  EXPECT_TRUE(connection_->MakeNamedTableOptions("none").status().IsInvalid());
}

// Pauses the plan at each batch.
struct PausingConsumer : acero::SinkNodeConsumer {
  arrow::Status Init(const ArrowSchema& /*schema*/, acero::BackpressureControl* given,
                     acero::ExecPlan* /*plan*/) override {
    control = given;
    return {};
  }
  arrow::Status Consume(cp::ExecBatch batch) override {
    control->Pause();
    rows += batch.length;
    ++batches;
    batches.notify_all();
    return {};
  }
  arrow::Future<> Finish() override { return arrow::Future<>::MakeFinished(); }

  acero::BackpressureControl* control = nullptr;
  std::atomic<int64_t> rows = 0;
  std::atomic<int> batches = 0;
};

TEST_P(Skyhook, PausesResumesAndStops) {
  for (const bool stops : {false, true}) {
    const auto consumer = std::make_shared<PausingConsumer>();
    const auto plan = Unwrap(acero::ExecPlan::Make());
    const acero::Declaration sink("consuming_sink", {Remote({})},
                                  acero::ConsumingSinkNodeOptions(consumer));
    Unwrap(sink.AddToPlan(plan.get()));
    plan->StartProducing();
    consumer->batches.wait(0);
    EXPECT_FALSE(plan->finished().Wait(0.2));
    EXPECT_EQ(consumer->batches, 1);
    if (stops) plan->StopProducing();
    while (!plan->finished().Wait(0.001)) {
      if (!stops) consumer->control->Resume();
    }
    EXPECT_EQ(plan->finished().status().ok(), !stops);
    EXPECT_EQ(consumer->rows == kFiles * kFileRows, !stops);
  }
}

}  // namespace
}  // namespace tammar::internal::storage
