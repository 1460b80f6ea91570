#include "api/query_log.h"

#include <algorithm>

#include "plan/rewrite.h"
#include "sql/secrets.h"

namespace tammar::internal {
namespace {

// The text is kept in the deleter of the pointer from WithSqlText. That way a Plan needs no field
// for it, and it is freed with the last pointer.
struct SqlTextHolder {
  void operator()(const Plan* /*same*/) { plan.reset(); }

  PlanPtr plan;
  std::string text;
};

void FindSqlTexts(const PlanPtr& plan, PlanSet& seen, std::vector<std::string_view>& texts) {
  if (const auto* holder = std::get_deleter<SqlTextHolder>(plan)) {
    if (std::ranges::count(texts, holder->text) == 0) texts.emplace_back(holder->text);
    return;
  }
  const bool is_new = seen.insert(plan.get()).second;
  if (!is_new) return;
  for (const PlanPtr& input : plan->inputs) FindSqlTexts(input, seen, texts);
}

}  // namespace

std::shared_ptr<QueryMonitor> QueryLog::Add(std::string sql) {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return nullptr;
  std::vector<size_t> ended;
  for (const auto& [number, query] : queries_) {
    if (query->is_over()) ended.push_back(number);
  }
  for (size_t i = 0; i + kMaxEnded <= ended.size(); ++i) queries_.erase(ended[i]);
  const auto monitor = std::make_shared<QueryMonitor>(std::move(sql));
  ++added_;
  queries_[added_] = monitor;
  return monitor;
}

void QueryLog::Close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
}

std::map<size_t, std::shared_ptr<const QueryMonitor>> QueryLog::queries() const {
  const std::scoped_lock lock(mutex_);
  return queries_;
}

PlanPtr WithSqlText(const PlanPtr& plan, std::string text) {
  return {plan.get(), SqlTextHolder{plan, std::move(text)}};
}

std::string SqlTextOf(const PlanPtr& plan) {
  constexpr size_t kMaxBytes = 50'000;
  PlanSet seen;
  std::vector<std::string_view> texts;
  FindSqlTexts(plan, seen, texts);
  const std::string text = sql::WithoutSecrets(JoinText(texts, "\n\n"));
  return text.size() > kMaxBytes ? text.substr(0, kMaxBytes) + "..." : text;
}

}  // namespace tammar::internal
