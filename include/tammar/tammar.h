// All of Tammar's C++ API. Arrow's types are only declared: include Arrow's headers to use them.
#pragma once

#include "tammar/batch_stream.h"
#include "tammar/built_ins.h"
#include "tammar/cluster.h"
#include "tammar/context.h"
#include "tammar/data_stream.h"
#include "tammar/dataset.h"
#include "tammar/error.h"
#include "tammar/expression.h"
#include "tammar/plugin.h"
#include "tammar/read_options.h"
#include "tammar/routing.h"
#include "tammar/run_stats.h"
#include "tammar/storage.h"
#include "tammar/task_graph.h"
#include "tammar/user_aggregate.h"
#include "tammar/user_code.h"
