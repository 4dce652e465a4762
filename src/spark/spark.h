#pragma once

#include <istream>

#include "engine/engine.h"

// Running a pipeline on Apache Spark. This process is the coordinator: it plans each load, has Spark run its tasks, and
// commits. Spark may start several tries of a task, of which the Referee lets one count.
namespace penstock::spark {

struct SparkOptions {
  std::string master;
  NamedTexts settings;  // as for spark-submit's --conf
};

// The pipeline has no obstacles.
void run_on_spark(const Pipeline& pipeline, const SparkOptions& spark, RunOptions options, Progress& progress);

// What keeps the pipeline from running there, as far as its file shows.
std::vector<Error> find_obstacles(const Pipeline& pipeline);
// What the sizes of its inputs add to that. Only for a pipeline that passes check_pipeline().
std::vector<Error> find_large_joins(const Pipeline& pipeline, const RunOptions& options);

// One try, on an executor, of the task that the ticket names. Throws, with words fit for Spark's logs, if Spark is to
// count it as failed.
void run_task(std::istream& ticket);

}  // namespace penstock::spark
