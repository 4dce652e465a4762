#pragma once

#include <filesystem>
#include <string_view>

// Files that must survive a crash. Failures are Errors that name the file.
namespace penstock {

void make_private_folder(const std::filesystem::path& folder);  // it may hold users' rows
void sync_to_disk(const std::filesystem::path& path);
void append_durably(const std::filesystem::path& file, std::string_view text);
void replace_durably(const std::filesystem::path& file, std::string_view text);

}  // namespace penstock
