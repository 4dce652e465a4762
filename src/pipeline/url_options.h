#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/endpoint.h"
#include "sql/dialect.h"

namespace penstock {

using UrlOptions = std::vector<std::pair<std::string, std::string>>;

bool is_ignored_url_option(std::string_view name);  // in lower case
bool is_url_option(std::string_view name);
Names url_option_names(const Dialect& dialect);  // our own, which apply to that product

// Takes Penstock's own options, and those of JDBC drivers that mean the same or change nothing here.
void apply_url_options(const UrlOptions& options, const Dialect& dialect, const std::filesystem::path& folder,
                       Endpoint& endpoint);

}  // namespace penstock
