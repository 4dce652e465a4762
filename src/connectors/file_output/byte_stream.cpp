#include "connectors/file_output/byte_stream.h"

#include <system_error>

#include "core/error.h"

namespace penstock::file_output {
namespace {

// The file is a draft, whose name means nothing to the user. One without a name is reached through a link.
Error write_failed(const std::filesystem::path& file) {
  const std::string cause = std::generic_category().message(errno);
  const std::filesystem::path folder = (is_symlink(file) ? read_symlink(file) : file).parent_path();
  return {ErrorKind::failed, "cannot write the file in " + folder.string() + ": " + cause};
}

}  // namespace

// The fastest gzip level: the default takes four times as long for a sixth less.
ByteStream::ByteStream(const std::filesystem::path& file, Compression compression)
    : path_(file), file_(gzopen(file.c_str(), compression == Compression::gzip ? "wbe1" : "wbeT"), gzclose) {
  if (!file_) throw write_failed(path_);
  gzbuffer(file_.get(), 128 << 10);
  if (compression != Compression::zstd) return;
  zstd_.reset(ZSTD_createCCtx());
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_checksumFlag, 1);
}

void ByteStream::put(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) throw write_failed(path_);
}

void ByteStream::compress(std::string_view bytes, ZSTD_EndDirective directive) {
  std::string packed(ZSTD_CStreamOutSize(), '\0');
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  for (bool more = true; more;) {
    ZSTD_outBuffer out{packed.data(), packed.size(), 0};
    const size_t left = ZSTD_compressStream2(zstd_.get(), &out, &in, directive);
    if (ZSTD_isError(left) != 0) throw Error(ErrorKind::failed, ZSTD_getErrorName(left));
    put({packed.data(), out.pos});
    more = directive == ZSTD_e_end ? left != 0 : in.pos < in.size;
  }
}

void ByteStream::write(std::string_view bytes) { zstd_ ? compress(bytes, ZSTD_e_continue) : put(bytes); }

void ByteStream::close() {
  if (zstd_) compress({}, ZSTD_e_end);
  if (gzclose(file_.release()) != Z_OK) throw write_failed(path_);
}

}  // namespace penstock::file_output
