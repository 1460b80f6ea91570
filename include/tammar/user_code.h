// What users implement: readers, executors and functions. The engine calls them on its own
// threads, never with a table that has no rows, and passes their exceptions on to the caller.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "tammar/forward.h"

namespace tammar {

class RowExecutor;

/// What user code emits: nothing, a table, or tables that are made as they are wanted.
class Output {
 public:
  Output() = default;
  /// A null table emits nothing.
  Output(ArrowTable table)  // NOLINT(google-explicit-constructor)
      : next_([table = std::move(table)]() mutable { return std::exchange(table, nullptr); }) {}
  /// `next` is called until it returns null, or until no consumer wants more.
  explicit Output(std::function<ArrowTable()> next) : next_(std::move(next)) {}

  /// Returns the next table, or null at the end.
  ArrowTable Next() { return next_ ? next_() : nullptr; }

 private:
  std::function<ArrowTable()> next_;
};

/// A source of tables. Each channel has its own copy, made after GetOwnState.
class Reader {
 public:
  /// The work items of each channel. The reader decides what their numbers mean.
  using WorkItems = std::map<int, std::vector<int64_t>>;

  virtual ~Reader() = default;

  /// Called once, when the node is made. A channel may be left out.
  virtual WorkItems GetOwnState(int channels) = 0;
  /// Called for each item of the channel, in order.
  virtual Output Execute(int channel, int64_t item) = 0;
};

/// Computes on streams of tables. Each channel has its own copy, whose calls never overlap.
class Executor {
 public:
  virtual ~Executor() = default;

  /// `batches` is at least one table, all from `stream`.
  virtual Output Execute(const std::vector<ArrowTable>& batches, int stream, int channel) = 0;
  /// Called once, after all inputs have ended, even if they were empty.
  virtual Output Done(int /*channel*/) { return {}; }

  /// Returns all of the executor's state, from which Restore lets a new copy continue. It is called
  /// on a cluster, if the setting checkpoint_interval is on. Without checkpoints, recovery replays
  /// the channel's input from the start.
  virtual std::optional<std::string> Checkpoint() { return std::nullopt; }
  virtual void Restore(const std::string& /*checkpoint*/) {}
};

/// A reader that graphs can take: a copy of a user's, or one of built_ins.h. Immutable.
class AnyReader {
 public:
  /// `name` is for plans and messages.
  template <std::derived_from<Reader> T>
  AnyReader(T reader, const std::string& name = "custom")  // NOLINT(google-explicit-constructor)
      : AnyReader(std::make_shared<T>(std::move(reader)), &Copy<T>, name) {}

 private:
  friend internal::Access;
  using Copier = std::shared_ptr<Reader> (*)(const Reader&);

  template <class T>
  static std::shared_ptr<Reader> Copy(const Reader& reader) {
    return std::make_shared<T>(static_cast<const T&>(reader));
  }
  AnyReader(std::shared_ptr<const Reader> original, Copier copy, const std::string& name);
  explicit AnyReader(internal::ReaderRecipe recipe);

  std::shared_ptr<const internal::ReaderRecipe> impl_;
};

/// An executor that graphs can take: a copy of a user's, or one of built_ins.h. Immutable.
class AnyExecutor {
 public:
  /// `name` is for plans and messages.
  template <std::derived_from<Executor> T>
  AnyExecutor(T executor, const std::string& name = "custom")  // NOLINT(*-explicit-constructor)
      : AnyExecutor([original = std::move(executor)] { return std::make_unique<T>(original); },
                    name) {}
  /// Use this for an executor that cannot be copied. Channels may call `make` at the same time.
  AnyExecutor(std::function<std::unique_ptr<Executor>()> make, const std::string& name);
  /// These two do the same for a RowExecutor.
  template <std::derived_from<RowExecutor> T>
  AnyExecutor(T executor, const std::string& name = "custom")  // NOLINT(*-explicit-constructor)
      : AnyExecutor([original = std::move(executor)] { return std::make_unique<T>(original); },
                    name) {}
  AnyExecutor(std::function<std::unique_ptr<RowExecutor>()> make, const std::string& name);

 private:
  friend internal::Access;
  explicit AnyExecutor(internal::ExecutorRecipe recipe);

  std::shared_ptr<const internal::ExecutorRecipe> impl_;
};

/// Turns a table into any rows. Channels share it, and may call it at the same time.
struct TableFunction {
  template <std::invocable<const ArrowTable&> F>
  TableFunction(F function, std::string label = "lambda")  // NOLINT(google-explicit-constructor)
      : call(std::move(function)), name(std::move(label)) {}

  std::function<Output(const ArrowTable&)> call;
  /// How plans and messages refer to the function.
  std::string name;
};

/// Computes a value for each row of a table. Channels may call it at the same time.
struct ColumnFunction {
  std::string column;
  std::function<std::shared_ptr<arrow::ChunkedArray>(const ArrowTable&)> call;
  /// How plans and messages refer to the function.
  std::string name = "lambda";
};

/// How a stream calls a function.
struct FunctionOptions {
  FunctionOptions(bool is_foldable = true)
      : foldable(is_foldable) {}  // NOLINT(*-explicit-constructor)

  /// Whether the function may be fused into the actor before it.
  bool foldable;
  /// If set, each call gets exactly this many rows, except for the last call of a thread, a task or
  /// a unit of a job's work.
  std::optional<int64_t> batch_rows;
  /// If set, only the workers with this tag call the function.
  std::optional<std::string> tag;
};

/// The columns that user code emits. If only names are given, each column takes the type of its
/// first value, and the rest of the query is checked only then. Values of other types are cast if
/// that loses nothing.
struct NewSchema {
  // NOLINTBEGIN(google-explicit-constructor)
  NewSchema(Names columns) : names(std::move(columns)) {}
  NewSchema(std::initializer_list<std::string> columns) : names(columns) {}
  NewSchema(std::shared_ptr<arrow::Schema> schema) : typed(std::move(schema)) {}
  // NOLINTEND(google-explicit-constructor)

  Names names;
  std::shared_ptr<arrow::Schema> typed;
};

}  // namespace tammar
