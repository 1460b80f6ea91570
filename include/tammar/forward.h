// Forward declarations, so that the other public headers need not include Arrow's or the engine's.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace arrow {
class Array;
class ChunkedArray;
class DataType;
class Schema;  // NOLINT(bugprone-forward-declaration-namespace): the engine has one too.
class Table;
}  // namespace arrow

namespace tammar {

namespace internal {
struct Access;
class Cluster;
struct ExecutorRecipe;
struct Expr;
struct GraphDraft;
struct Partitioner;
struct Plan;
struct ReaderRecipe;
class Session;
class StoredRows;
class StreamedRun;
class Worker;
}  // namespace internal

using ArrowTable = std::shared_ptr<arrow::Table>;
using ArrowType = std::shared_ptr<arrow::DataType>;
using Names = std::vector<std::string>;

}  // namespace tammar
