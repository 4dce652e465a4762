#pragma once

#include <string>

#include "server/store.h"

namespace penstock::server {

// The pipeline without `connections`, a URL or a key in a step, and the defaults of the parameters that those refer to.
// None of them may be stored. Adds a notice for each, and refuses invalid YAML that might hold one.
std::string without_secrets(Store& store, const std::string& text, Json& notices);

}  // namespace penstock::server
