#pragma once

#include "server/json.h"

// What the server says about itself, from the declarations that it also goes by.
namespace penstock::server {

Json openapi();
Json catalog();  // the systems, and the options of each step

}  // namespace penstock::server
