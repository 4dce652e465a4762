#pragma once

namespace penstock::cli {

// The bundled libraries were not built for this system, and do not know where it keeps its trusted authorities and ODBC
// drivers. This tells them, through the variables that the user has left unset. Call it before any thread starts.
void adopt_system_paths();

}  // namespace penstock::cli
