#pragma once

#include <string>
#include <string_view>

#include "core/error.h"
#include "core/types.h"

// The wording of errors about what a user wrote.
namespace penstock {

Error mistake(std::string message, const std::string& hint = {});
Error unknown(std::string_view what, std::string_view name, const Names& known);

// "did you mean 'x'?", or else a short list of the names.
std::string suggest(std::string_view name, const Names& known);
// A user's text for a message: in quotes, short, on one line and without passwords.
std::string shown(std::string_view text);
// Replaces whatever could be the password of a URL, however malformed, with "***".
std::string without_passwords(std::string_view text);

}  // namespace penstock
