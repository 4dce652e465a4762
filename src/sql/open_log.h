#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/change_log.h"

namespace penstock {

// Source::open_log. The readers of logs are built on the SQL connectors, so they hand this to them.
using OpenLog = std::function<std::unique_ptr<ChangeLog>(const std::string& stream)>;

}  // namespace penstock
