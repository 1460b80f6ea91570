// Lets many channels run an operator that knows nothing of order on one ordered stream.
//
// The stream is cut into *chunks*: runs of rows whose marks (graph/order.h) have the same time.
// Each chunk goes through the operator by itself, and its output takes its place in the order.
#pragma once

#include "graph/operator.h"

namespace tammar::internal {

/// Gives marks to one channel's rows. Their times number the chunks, of `rows` rows each, from 0.
OperatorSpecPtr MarkChunksSpec(size_t rows);

/// Runs a new `inner` operator on each chunk, without the marks. A channel must get whole chunks.
/// The output has the time of its chunk, and new positions.
OperatorSpecPtr InChunksSpec(OperatorSpecPtr inner);

}  // namespace tammar::internal
