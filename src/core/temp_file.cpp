#include "core/temp_file.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "core/error.h"

namespace penstock {
namespace {

Error failure() {
  const std::string cause = std::generic_category().message(errno);
  return Error(ErrorKind::failed,
               "cannot use a temporary file in " + std::filesystem::temp_directory_path().string() + ": " + cause)
      .hint("point TMPDIR at a folder with enough room");
}

}  // namespace

TempFile::TempFile() {
  std::string path = std::filesystem::temp_directory_path() / "penstock-XXXXXX";
  descriptor_ = mkstemp(path.data());
  if (descriptor_ < 0) throw failure();
  unlink(path.c_str());
}

TempFile::~TempFile() { close(descriptor_); }

uint64_t TempFile::append(std::string_view bytes) {
  const uint64_t start = size_.fetch_add(bytes.size());
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(start + done));
    if (count <= 0) throw failure();
    done += count;
  }
  return start;
}

void TempFile::read(uint64_t offset, char* out, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count = pread(descriptor_, out + done, size - done, static_cast<off_t>(offset + done));
    if (count <= 0) throw failure();
    done += count;
  }
}

}  // namespace penstock
