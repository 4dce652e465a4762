#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/endpoint.h"

namespace penstock {

// How a server loads its users' pipelines. They reach only registered data sources and the files of one folder: no
// URL, no environment variable, no other path.
struct Confinement {
  std::function<Endpoint(const std::string& name)> source;  // throws if there is none of that name
  int64_t scheduled = 0;                                    // on the wall clock
  bool pins_day = false;                                    // `scheduled` wins over a bizdate under `params`
  bool is_fragment = false;                                 // the pipeline needs no output
};

}  // namespace penstock
