#pragma once

#include <filesystem>

#include "core/types.h"

namespace penstock::server {

// Copies what the server of `home` keeps, running or not, to the new folder `target`, which can then be a home itself.
// Returns notices.
Names back_up(const std::filesystem::path& home, const std::filesystem::path& target);

}  // namespace penstock::server
