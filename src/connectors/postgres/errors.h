#pragma once

#include <functional>
#include <string>

#include "core/error.h"

namespace penstock::postgres {

// An Error of the right kind for the server's ErrorResponse. `field` gives a part by its letter, or nothing.
Error server_error(const std::function<std::string(char)>& field);

}  // namespace penstock::postgres
