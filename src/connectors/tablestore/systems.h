#pragma once

#include "sql/dialect.h"

namespace penstock::tablestore::systems {

inline constexpr Dialect kAll[] = {{.system = "tablestore",
                                    .title = "Tablestore",
                                    .protocol = Protocol::other,
                                    .default_port = 443,
                                    .transactions = false,
                                    .commits_at_once = false,
                                    .url_switches = "put_rows",
                                    .page = "tablestore.md",
                                    .tested_against = "Stand-in that decodes with the official SDK"}};

}  // namespace penstock::tablestore::systems
