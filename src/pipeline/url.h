#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/endpoint.h"
#include "pipeline/parameters.h"
#include "pipeline/url_options.h"
#include "sql/dialect.h"

namespace penstock {

// Relative file names start at `folder`. No error quotes anything that could be part of a password.
Endpoint parse_url(std::string_view url, const std::filesystem::path& folder);

// Sets the host and, if there is one, the port.
void read_address(std::string_view address, Endpoint& endpoint);
UrlOptions options_in_url(std::string_view url);  // as written, decoded

// Fills in parameters. A value that starts the URL gives it its structure; any other stays within its part.
std::string bind_url(std::string_view url, const Resolver& resolve);

// The product that a URL scheme names. Throws if there is none.
const Dialect& require_dialect(std::string_view scheme);
// A % that starts no escape stands for itself.
std::string percent_decode(std::string_view text);

Names system_names();

}  // namespace penstock
