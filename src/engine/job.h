#pragma once

#include "pipeline/pipeline.h"

namespace penstock {

// Names the work of a step: the same for two runs exactly when one may finish what the other began. Accounts,
// batch sizes and other tuning have no part in it. It names stored data, so it must not change between releases.
std::string job_id(const Pipeline& pipeline, const Step& step);

}  // namespace penstock
