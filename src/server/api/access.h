#pragma once

#include "server/api/route.h"

namespace penstock::server {

// Fills in the rows that the path names and the environment, and refuses a user who lacks the access. What belongs to
// another project does not exist for them.
void authorize(Call& call, Access access, const Json& environment);

bool has_access(const Call& call, Access access);  // once it is authorized
const char* describe(Access access);               // who has it

}  // namespace penstock::server
