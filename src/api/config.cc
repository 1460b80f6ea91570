#include "api/config.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <sstream>

#include "cluster/faults/fault_hook.h"
#include "core/ascii.h"
#include "core/cpu.h"
#include "core/error.h"
#include "core/memory_budget.h"
#include "plan/optimizer.h"

namespace tammar::internal {
namespace {

constexpr int64_t kMaxThreads = 1024;
constexpr int64_t kMaxBatchRows = 1 << 20;

// Each of these parsers throws an error whose text completes "the setting 'x' must be ...".

int64_t WholeNumber(const ConfigValue& value, int64_t least, int64_t most) {
  const auto* number = std::get_if<int64_t>(&value);
  if (number == nullptr || *number < least || *number > most) {
    Fail(Fault::kQuery, "a whole number from ", least, " to ", most);
  }
  return *number;
}

// Parses a size such as "512MB". Returns 0 if `text` is not one.
double ParseBytes(std::string text) {
  static const std::map<std::string, double> kUnits = {
      {"", 1},      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  std::erase(text, ' ');
  text = AsciiLower(text);
  double number = 0;
  const auto unit =
      kUnits.find(std::from_chars(text.data(), text.data() + text.size(), number).ptr);
  return unit == kUnits.end() ? 0 : number * unit->second;
}

size_t Bytes(const ConfigValue& value) {
  double bytes = 0;
  if (const auto* whole = std::get_if<int64_t>(&value)) bytes = static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) bytes = *real;
  if (const auto* text = std::get_if<std::string>(&value)) bytes = ParseBytes(*text);
  const bool is_valid = bytes >= 1 && bytes < 0x1p63;
  if (!is_valid) Fail(Fault::kQuery, "a positive number of bytes, or a size such as '512MB'");
  return static_cast<size_t>(bytes);
}

size_t MemoryLimit(const ConfigValue& value) {
  const auto* share_left_free = std::get_if<double>(&value);
  if (share_left_free != nullptr && *share_left_free >= 0 && *share_left_free < 1) {
    return static_cast<size_t>((1 - *share_left_free) * static_cast<double>(MachineMemory()));
  }
  return Bytes(value);
}

std::string Folder(const ConfigValue& value) {
  const auto* path = std::get_if<std::string>(&value);
  std::error_code ignored;
  if (path == nullptr || !std::filesystem::is_directory(*path, ignored)) {
    Fail(Fault::kQuery, "a folder that exists", path == nullptr ? "" : Cat(", not '", *path, "'"));
  }
  return std::filesystem::absolute(*path, ignored);
}

std::set<std::string, std::less<>> Rules(const ConfigValue& value) {
  const auto* one = std::get_if<std::string>(&value);
  const auto* many = std::get_if<Names>(&value);
  if (one == nullptr && many == nullptr) Fail(Fault::kQuery, "a list of rule names");
  const Names names = many != nullptr ? *many : Names{*one};
  const Names known = RuleNames();
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0) {
      Fail(Fault::kQuery, "some of ", JoinText(known), "; not '", name, "'");
    }
  }
  return {names.begin(), names.end()};
}

bool Flag(const ConfigValue& value) {
  if (!std::holds_alternative<bool>(value)) Fail(Fault::kQuery, "true or false");
  return std::get<bool>(value);
}

double Seconds(const ConfigValue& value, bool may_be_zero = false) {
  double seconds = -1;
  if (const auto* whole = std::get_if<int64_t>(&value)) seconds = static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) seconds = *real;
  const bool is_valid = (seconds > 0 || (seconds == 0 && may_be_zero)) && seconds <= 1e9;
  if (!is_valid) Fail(Fault::kQuery, may_be_zero ? "0 or " : "", "a positive number of seconds");
  return seconds;
}

// Each text lists the members of a PlannedFault as numbers. Trailing ones may be left out.
std::vector<PlannedFault> Faults(const ConfigValue& value) {
  if (!HasFaultHook()) Fail(Fault::kQuery, "left alone, since this build is not for tests");
  if (!std::holds_alternative<Names>(value)) Fail(Fault::kQuery, "a list");
  std::vector<PlannedFault> faults;
  for (const std::string& text : std::get<Names>(value)) {
    PlannedFault& fault = faults.emplace_back();
    std::istringstream(text) >> fault.worker >> fault.step >> fault.signal >>
        fault.counts_only_replays >> fault.commits_first >> fault.restarts;
  }
  return faults;
}

struct Key {
  /// A name that begins with an underscore is for tests.
  std::string name;
  /// The description in the manual.
  std::string meaning;
  /// Throws an error that says what the value must be.
  void (*set)(Config&, const ConfigValue&);
  ConfigValue (*get)(const Config&);
};

template <auto Settings, auto Member, bool kIsShown = false>
Key CloudKey(std::string name, std::string meaning) {
  return {std::move(name), std::move(meaning),
          [](Config& config, const ConfigValue& value) {
            const auto* text = std::get_if<std::string>(&value);
            // A line break would start a new header in the request.
            if (text == nullptr || text->find_first_of({"\0\r\n", 3}) != std::string::npos) {
              Fail(Fault::kQuery, "one line of text");
            }
            config.cloud.*Settings.*Member = *text;
          },
          [](const Config& config) -> ConfigValue {
            const std::string& text = config.cloud.*Settings.*Member;
            return kIsShown || text.empty() ? text : "<hidden>";
          }};
}

const std::vector<Key>& Keys() {
  using V = ConfigValue;
  static const std::vector<Key> kKeys = {
      {"threads", "Threads for each run; on a cluster, each worker's.",
       [](Config& c, const V& v) {
         c.settings.threads = static_cast<int>(WholeNumber(v, 1, kMaxThreads));
       },
       [](const Config& c) -> V { return c.settings.threads; }},
      {"batch_rows", "The rows that operators pass on at a time.",
       [](Config& c, const V& v) { c.settings.batch_rows = WholeNumber(v, 1, kMaxBatchRows); },
       [](const Config& c) -> V { return static_cast<int64_t>(c.settings.batch_rows); }},
      {"memory_limit",
       "What the operators and queues of a process may hold before they spill: bytes, a size such "
       "as '2GiB', or a fraction below 1, which is the share of memory to leave free.",
       [](Config& c, const V& v) { c.memory_limit = MemoryLimit(v); },
       [](const Config& c) -> V { return static_cast<int64_t>(c.memory_limit); }},
      {"spill_dir", "An existing folder for spill files.",
       [](Config& c, const V& v) { c.settings.spill_dir = Folder(v); },
       [](const Config& c) -> V { return c.settings.spill_dir; }},
      {"queue_bytes", "What may wait on one input of one channel. A queue always takes one batch.",
       [](Config& c, const V& v) { c.settings.queue_bytes = Bytes(v); },
       [](const Config& c) -> V { return static_cast<int64_t>(c.settings.queue_bytes); }},
      {"disabled_rules", "Optimizer rules to switch off, by name.",
       [](Config& c, const V& v) { c.settings.disabled_rules = Rules(v); },
       [](const Config& c) -> V {
         return Names(c.settings.disabled_rules.begin(), c.settings.disabled_rules.end());
       }},
      {"optimize_joins",
       "Whether inner joins are reordered. False adds `order_joins` to `disabled_rules`.",
       [](Config& c, const V& v) {
         auto& disabled = c.settings.disabled_rules;
         if (Flag(v)) {
           disabled.erase("order_joins");
         } else {
           disabled.insert("order_joins");
         }
       },
       [](const Config& c) -> V { return !c.settings.disabled_rules.contains("order_joins"); }},
      {"columnar", "Whether row executors are offered whole batches.",
       [](Config& c, const V& v) { c.settings.columnar = Flag(v); },
       [](const Config& c) -> V { return c.settings.columnar; }},
      {"progress", "Whether a run of more than a second shows its progress on a terminal.",
       [](Config& c, const V& v) { c.shows_progress = Flag(v); },
       [](const Config& c) -> V { return c.shows_progress; }},
      {"preview_rows",
       "How many rows a notebook shows of a stream that is safe and quick to run. With 0, showing "
       "a stream runs nothing.",
       [](Config& c, const V& v) { c.preview_rows = WholeNumber(v, 0, 1000); },
       [](const Config& c) -> V { return c.preview_rows; }},
      {"watchdog_seconds",
       "When nothing has moved for this long, the logger `tammar` gets a warning that says which "
       "channel waits for what. The query goes on.",
       [](Config& c, const V& v) { c.settings.watchdog_seconds = Seconds(v); },
       [](const Config& c) -> V { return c.settings.watchdog_seconds; }},
      {"fault_tolerance", "On a cluster, whether a query survives the loss of workers.",
       [](Config& c, const V& v) { c.settings.fault_tolerance = Flag(v); },
       [](const Config& c) -> V { return c.settings.fault_tolerance; }},
      {"task_seconds",
       "On a cluster, the least that a [task](recovery.md#tasks) with your own code lasts. Other "
       "tasks last 20 times as long.",
       [](Config& c, const V& v) { c.settings.task_seconds = Seconds(v, /*may_be_zero=*/true); },
       [](const Config& c) -> V { return c.settings.task_seconds; }},
      {"checkpoint_interval",
       "On a cluster, the steps between two checkpoints of an executor; 0 for none.",
       [](Config& c, const V& v) { c.settings.checkpoint_interval = WholeNumber(v, 0, INT32_MAX); },
       [](const Config& c) -> V { return static_cast<int64_t>(c.settings.checkpoint_interval); }},
      {"broadcast_bytes",
       "On a cluster, the largest join side that is copied to every worker. Larger joins are "
       "partitioned by key, if they have one.",
       [](Config& c, const V& v) { c.settings.broadcast_bytes = Bytes(v); },
       [](const Config& c) -> V { return static_cast<int64_t>(c.settings.broadcast_bytes); }},
      {"compress_exchange",
       "On a cluster, whether rows between workers, and their backups, are compressed with LZ4. It "
       "pays where the network is slower than the cores.",
       [](Config& c, const V& v) { c.settings.compress_exchange = Flag(v); },
       [](const Config& c) -> V { return c.settings.compress_exchange; }},
      {"min_workers",
       "On a cluster of more than four, the fewest workers that a query is spread over. It gets "
       "more if its estimated size pays for them, and all if it runs your own code.",
       [](Config& c, const V& v) {
         c.min_workers = static_cast<int>(WholeNumber(v, 2, INT32_MAX));
       },
       [](const Config& c) -> V { return int64_t{c.min_workers}; }},
      {"reduce_fan_in",
       "On a cluster, how many workers' aggregate states one channel of the tree merges. With 0, "
       "every thread sends its state straight to the final aggregate.",
       [](Config& c, const V& v) {
         const auto fan_in = static_cast<int>(WholeNumber(v, 0, kMaxThreads));
         if (fan_in == 1) Fail(Fault::kQuery, "0, or at least 2");
         c.settings.reduce_fan_in = fan_in;
       },
       [](const Config& c) -> V { return c.settings.reduce_fan_in; }},
      CloudKey<&CloudAccess::s3, &S3Settings::endpoint>(
          "s3_endpoint", "`http://HOST:PORT` or `https://HOST` of a server other than AWS."),
      CloudKey<&CloudAccess::s3, &S3Settings::region, true>("s3_region", "The buckets' region."),
      CloudKey<&CloudAccess::s3, &S3Settings::access_key>("s3_access_key",
                                                          "The id of the key that signs requests."),
      CloudKey<&CloudAccess::s3, &S3Settings::secret_key>("s3_secret_key", "That key's secret."),
      CloudKey<&CloudAccess::s3, &S3Settings::session_token>("s3_session_token",
                                                             "The token of a temporary key."),
      {"s3_anonymous", "Whether requests go unsigned, for public buckets.",
       [](Config& c, const V& v) { c.cloud.s3.anonymous = Flag(v); },
       [](const Config& c) -> V { return c.cloud.s3.anonymous; }},
      {"s3_requester_pays",
       "Whether the keys' owner agrees to pay for the requests, as some buckets demand.",
       [](Config& c, const V& v) { c.cloud.s3.requester_pays = Flag(v); },
       [](const Config& c) -> V { return c.cloud.s3.requester_pays; }},
      {"s3_retry_seconds",
       "For how long a request to any cloud or web server is repeated after a failure that may "
       "pass; 0 for not at all.",
       [](Config& c, const V& v) { c.cloud.retry_seconds = Seconds(v, /*may_be_zero=*/true); },
       [](const Config& c) -> V { return c.cloud.retry_seconds; }},
      CloudKey<&CloudAccess::gcs, &GcsSettings::endpoint>(
          "gcs_endpoint", "The URL of a server other than Google's."),
      CloudKey<&CloudAccess::gcs, &GcsSettings::token>(
          "gcs_token", "An OAuth access token for Google Cloud Storage."),
      {"gcs_anonymous", "Whether requests go without a token, for public buckets.",
       [](Config& c, const V& v) { c.cloud.gcs.anonymous = Flag(v); },
       [](const Config& c) -> V { return c.cloud.gcs.anonymous; }},
      CloudKey<&CloudAccess::azure, &AzureSettings::account, true>(
          "azure_account",
          "The storage account of `az://` locations, and of the next three settings."),
      CloudKey<&CloudAccess::azure, &AzureSettings::endpoint>(
          "azure_endpoint", "The URL of that account's blobs, if it is not the usual one."),
      CloudKey<&CloudAccess::azure, &AzureSettings::account_key>("azure_account_key",
                                                                 "That account's key."),
      CloudKey<&CloudAccess::azure, &AzureSettings::sas_token>(
          "azure_sas_token", "A shared access signature, in place of the key."),
      {"azure_anonymous", "Whether requests go unsigned, for public containers.",
       [](Config& c, const V& v) { c.cloud.azure.anonymous = Flag(v); },
       [](const Config& c) -> V { return c.cloud.azure.anonymous; }},
      {"_faults", "", [](Config& c, const V& v) { c.faults = Faults(v); },
       [](const Config& c) -> V { return std::ssize(c.faults); }},
      {"_collide_hashes", "", [](Config& c, const V& v) { c.settings.collide_hashes = Flag(v); },
       [](const Config& c) -> V { return c.settings.collide_hashes; }},
      {"_schedule_seed", "",
       [](Config& c, const V& v) { c.settings.schedule_seed = WholeNumber(v, 0, INT64_MAX); },
       [](const Config& c) -> V { return static_cast<int64_t>(c.settings.schedule_seed); }},
  };
  return kKeys;
}

const Key& KeyNamed(const std::string& name) {
  Names public_names;
  for (const Key& key : Keys()) {
    if (key.name == name) return key;
    if (!key.name.starts_with('_')) public_names.push_back(key.name);
  }
  FailUnknown("setting", name, public_names);
}

}  // namespace

Config::Config()
    : memory_limit(MachineMemory() / 4 * 3),
      ported{{"blocking", false},
             {"hbq_path", std::string("/data/")},
             {"checkpoint_bucket", std::string("quokka-checkpoint")},
             {"max_pipeline", 300},
             {"max_pipeline_batches", 30},
             {"batch_attempt", 20},
             {"disk_csv_materialize_threshold", 1 << 20},
             {"disk_parquet_materialize_threshold", 1 << 20},
             {"s3_csv_materialize_threshold", 10 << 20},
             {"s3_parquet_materialize_threshold", 10 << 20}} {
  settings.threads = AvailableCores();
}

void Config::Set(const std::string& key, const ConfigValue& value) {
  if (ported.contains(key)) {
    ported[key] = value;
    return;
  }
  const Key& known = KeyNamed(key);
  try {
    known.set(*this, value);
  } catch (const Error& error) {
    Fail(Fault::kQuery, "the setting '", key, "' must be ", error.what());
  }
}

ConfigValue Config::Get(const std::string& key) const {
  return ported.contains(key) ? ported.at(key) : KeyNamed(key).get(*this);
}

std::vector<std::pair<std::string, std::string>> DescribeSettings() {
  std::vector<std::pair<std::string, std::string>> described;
  for (const Key& key : Keys()) {
    if (!key.name.starts_with('_')) described.emplace_back(key.name, key.meaning);
  }
  for (const auto& entry : Config().ported) described.emplace_back(entry.first, "");
  return described;
}

}  // namespace tammar::internal
