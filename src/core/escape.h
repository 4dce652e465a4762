#pragma once

#include <string_view>

#include "core/buffer.h"

namespace penstock {

// A value for the tab-separated text of COPY and LOAD DATA: backslash, tab, line feed and carriage return escaped.
void append_tab_escaped(std::string_view value, Buffer& out);

void append_json_string(std::string_view utf8, Buffer& out);  // with its quotes

void append_hex(std::string_view bytes, Buffer& out);

}  // namespace penstock
