#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace penstock {

// A private folder in $TMPDIR, for files that need a name. It goes with this object.
class TempFolder {
 public:
  TempFolder() {
    std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "penstock-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "cannot make " + name);
    path_ = name;
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code absent;
    remove_all(path_, absent);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace penstock
