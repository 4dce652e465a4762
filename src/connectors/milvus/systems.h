#pragma once

#include "sql/dialect.h"

namespace penstock::milvus::systems {

inline constexpr Dialect kAll[] = {
    {.system = "milvus",
     .title = "Milvus",
     .protocol = Protocol::milvus,
     .default_port = 19530,
     .transactions = false,
     .commits_at_once = false,
     .page = "milvus.md",
     .tested_against = "**Real server**: Milvus 2.3.5, and Milvus Lite for later types"}};

}  // namespace penstock::milvus::systems
