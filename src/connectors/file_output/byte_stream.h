#pragma once

#include <zlib.h>
#include <zstd.h>

#include <filesystem>
#include <memory>
#include <string_view>

#include "core/file_options.h"

namespace penstock::file_output {

// Bytes on their way into a file, compressed if asked.
class ByteStream {
 public:
  ByteStream(const std::filesystem::path& file, Compression compression);

  void write(std::string_view bytes);
  void close();

 private:
  void put(std::string_view bytes);
  void compress(std::string_view bytes, ZSTD_EndDirective directive);

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;  // zlib writes plain files too
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd_{nullptr, ZSTD_freeCCtx};
};

}  // namespace penstock::file_output
