#pragma once

#include <functional>
#include <string_view>

#include "core/buffer.h"

namespace penstock::binlog {

// The compressed end of a MariaDB event, and a value of a COMPRESSED column. The result may lie in `scratch`.
std::string_view inflate_event(std::string_view packed, Buffer& scratch);
std::string_view inflate_value(std::string_view stored, Buffer& scratch);

// Gives the events inside the body of MySQL's compressed transaction, holding little more than one at a time.
void unpack_transaction(std::string_view body, const std::function<void(std::string_view)>& take);

}  // namespace penstock::binlog
