#pragma once

#include <string>
#include <string_view>

namespace penstock::mysql {

// The character that a backslash and `letter` stand for in a string.
char unescape(char letter);

// The same statement for a session under NO_BACKSLASH_ESCAPES.
std::string without_backslash_escapes(std::string_view sql);

}  // namespace penstock::mysql
