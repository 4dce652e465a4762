#include "engine/job.h"

#include "core/strings.h"

namespace penstock {

std::string job_id(const Pipeline& pipeline, const Step& step) {
  Names facts;
  if (const auto* input = std::get_if<InputStep>(&step.options)) {
    if (input->endpoint) facts = {input->endpoint->display(), input->endpoint->option("schema")};
    facts.insert(facts.end(), {input->table, input->query, input->path, input->filter});
  } else if (const auto* output = std::get_if<OutputStep>(&step.options)) {
    // The ledger lives in the target, so its address has no part either: it may change between runs.
    if (output->endpoint) facts.insert(facts.end(), {output->endpoint->database, output->endpoint->option("schema")});
    facts.insert(facts.end(), {step.name, output->table ? output->table->display() : ""});
  } else {
    facts.push_back(step.name);
  }
  for (const std::string& upstream : step.from) facts.push_back(job_id(pipeline, pipeline.step(upstream)));
  return digest(join(facts, std::string(1, '\0')));
}

}  // namespace penstock
