#pragma once

#include <string_view>

namespace penstock {

// Throws for a character that passes for a space or a mark in pasted text. `what` names the text, as in "the URL".
void refuse_look_alikes(std::string_view text, std::string_view what);

}  // namespace penstock
