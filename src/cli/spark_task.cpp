#include <iostream>

#include "cli/command.h"
#include "cli/report.h"
#include "spark/spark.h"

namespace penstock::cli {

Command spark_task_command() {
  return {.name = "spark-task", .run = [](const Given& /*given*/, Console& /*console*/) {
            spark::run_task(std::cin);
            return kDone;
          }};
}

}  // namespace penstock::cli
