#pragma once

#include "pipeline/pipeline.h"

namespace penstock {

// Names the work of a step: the same for two runs exactly when one may finish what the other began. Accounts,
// batch sizes and other tuning have no part in it. It names stored data, so it must not change between releases.
std::string job_id(const Pipeline& pipeline, const Step& step);

// A digest of facts about the pipeline, for naming stored data.
std::string identify(const Pipeline& pipeline, Names facts);

// Stands for the keys with which its steps mask or encrypt, and is empty without any. Slow and salted, as it is stored.
std::string keys_digest(const Pipeline& pipeline);

}  // namespace penstock
