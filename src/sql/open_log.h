#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/change_log.h"
#include "sql/dialect.h"

namespace penstock {

// Source::open_log. The readers of logs are built on the SQL connectors, so they hand this to them.
using OpenLog = std::function<std::unique_ptr<ChangeLog>(const std::string& stream)>;

inline bool has_log(const Dialect& dialect) {
  return !dialect.plain_sql && (dialect.protocol == Protocol::mysql || dialect.protocol == Protocol::postgres);
}

}  // namespace penstock
