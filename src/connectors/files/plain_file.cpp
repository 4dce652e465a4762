#include "connectors/files/plain_file.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <fmt/format.h>
#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/strings.h"

namespace penstock::files {
namespace {

constexpr size_t kBlock = size_t{1} << 20;

Error system_error(std::string_view action) {
  return {errno == EACCES ? ErrorKind::denied : ErrorKind::failed,
          fmt::format("cannot {}: {}", action, std::strerror(errno))};
}

Error copy_failed(const std::filesystem::path& folder) {
  return system_error("write a temporary copy in " + folder.string()).hint("point TMPDIR at a folder with enough room");
}

Error damaged(std::string_view kind) {
  return {ErrorKind::failed, fmt::format("the {} data is damaged or cut short", kind)};
}

struct Copy {
  std::FILE* from;
  std::FILE* to;
  Watchdog& watchdog;
  const std::filesystem::path& folder;

  // Appends the next block to `bytes`. False at the end of the file.
  bool read(Buffer& bytes) const {
    watchdog.throw_if_interrupted();
    char* room = bytes.room(kBlock);
    const size_t count = std::fread(room, 1, kBlock, from);
    if (std::ferror(from) != 0) throw system_error("read the file");
    bytes.end_at(room + count);
    return count != 0;
  }

  void write(std::string_view bytes) const {
    if (std::fwrite(bytes.data(), 1, bytes.size(), to) != bytes.size()) throw copy_failed(folder);
  }
};

// Real tables stay far below this ratio, and a file made to fill the disk is far above it.
void check_growth(const Copy& copy) {
  constexpr off_t kMostGrowth = 500, kAlwaysAllowed = off_t{128} << 20;
  if (ftello(copy.to) <= std::max(kAlwaysAllowed, kMostGrowth * lseek(fileno(copy.from), 0, SEEK_CUR))) return;
  throw Error(ErrorKind::failed, fmt::format("the file unpacks to more than {} times its size", kMostGrowth))
      .hint("if that is right, unpack it first");
}

void unpack_gzip(const Copy& copy) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> packed(gzdopen(dup(fileno(copy.from)), "rb"), gzclose);
  if (!packed) throw system_error("read the file");
  gzbuffer(packed.get(), kBlock);
  std::string plain(kBlock, '\0');
  for (size_t count = 1; count != 0;) {
    copy.watchdog.throw_if_interrupted();
    count = gzfread(plain.data(), 1, plain.size(), packed.get());
    // The next read would forget that the file was cut short.
    int problem = Z_OK;
    gzerror(packed.get(), &problem);
    if (problem != Z_OK) throw damaged("gzip");
    copy.write({plain.data(), count});
    check_growth(copy);
  }
}

void unpack_zstd(const Copy& copy) {
  const std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream(ZSTD_createDStream(), ZSTD_freeDStream);
  std::string plain(kBlock, '\0');
  size_t missing = 0;
  for (Buffer packed; copy.read(packed); packed.clear()) {
    for (ZSTD_inBuffer in{packed.data(), packed.size(), 0}; in.pos < in.size;) {
      ZSTD_outBuffer out{plain.data(), plain.size(), 0};
      missing = ZSTD_decompressStream(stream.get(), &out, &in);
      if (ZSTD_isError(missing) != 0) throw damaged("zstd").hint(ZSTD_getErrorName(missing));
      copy.write({plain.data(), out.pos});
      check_growth(copy);
    }
  }
  if (missing != 0) throw damaged("zstd");
}

void decode(const Copy& copy, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) {
    throw Error(ErrorKind::invalid, fmt::format("'{}' is not a known encoding", encoding))
        .hint("set encoding to a name such as gbk, gb18030, big5, shift_jis, windows-1252 or utf-16le");
  }
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
  size_t line = 1;
  const auto invalid = [&] {
    return Error(ErrorKind::failed, fmt::format("line {} is not valid {} text", line, encoding))
        .hint("set encoding to the one in which the file was saved");
  };
  std::string text(kBlock, '\0');
  bool first = true;
  const auto convert = [&](char** in, size_t* left) {
    char* out = text.data();
    size_t room = text.size();
    const int problem = iconv(converter.get(), in, left, &out, &room) == static_cast<size_t>(-1) ? errno : 0;
    std::string_view made(text.data(), out);
    if (std::exchange(first, false) && made.starts_with(kByteOrderMark)) made.remove_prefix(kByteOrderMark.size());
    copy.write(made);
    line += std::ranges::count(made, '\n');
    if (problem == EILSEQ) throw invalid();
    return problem;
  };
  Buffer bytes;
  while (copy.read(bytes)) {
    char* in = bytes.data();
    size_t left = bytes.size();
    while (convert(&in, &left) == E2BIG) {
    }
    // What is left is the start of a character that ends in the next block.
    std::memmove(bytes.data(), in, left);
    bytes.resize(left);
  }
  if (!bytes.empty()) throw invalid();
  convert(nullptr, nullptr);
}

// A byte-order mark outranks the option.
std::string encoding_of(std::string_view start, const std::string& option) {
  using namespace std::string_view_literals;
  if (start.starts_with(kByteOrderMark)) return "UTF-8";
  if (start == "\xFF\xFE\0\0"sv || start == "\0\0\xFE\xFF"sv) return "UTF-32";
  return start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ? "UTF-16" : option;
}

}  // namespace

template <typename Convert>
void PlainFile::rewrite(const SessionContext& context, Convert convert) {
  // It loses its name at once, so that nothing is left behind however the process ends.
  std::string name = context.spill_folder / "penstock-XXXXXX";
  Handle copy(fdopen(mkostemp(name.data(), O_CLOEXEC), "w+"));
  if (!copy) throw copy_failed(context.spill_folder);
  unlink(name.c_str());
  convert(Copy{.from = file_.get(), .to = copy.get(), .watchdog = context.watchdog, .folder = context.spill_folder});
  if (std::fflush(copy.get()) != 0 || std::fseek(copy.get(), 0, SEEK_SET) != 0) throw copy_failed(context.spill_folder);
  file_ = std::move(copy);
}

PlainFile::PlainFile(const std::filesystem::path& path, const std::string& encoding, const SessionContext& context)
    : file_(std::fopen(path.c_str(), "re")) {
  if (!file_) throw system_error("open the file");
  const std::string magic = head(4);
  if (magic == "PK\x03\x04" || magic == "\xD0\xCF\x11\xE0") {
    throw Error(ErrorKind::failed, "this is a workbook or a ZIP archive").hint("save it as CSV, or unpack it");
  }
  if (magic.starts_with("\x1F\x8B")) rewrite(context, unpack_gzip);
  // The second is a frame of notes, with which parallel compressors start.
  if (magic == "\x28\xB5\x2F\xFD" || magic == "\x50\x2A\x4D\x18") rewrite(context, unpack_zstd);
  if (const std::string from = encoding_of(head(4), encoding); !from.empty()) {
    rewrite(context, [&](const Copy& copy) { decode(copy, from); });
  }
}

std::string PlainFile::alias() const { return fmt::format("/proc/self/fd/{}", fileno(file_.get())); }

size_t PlainFile::size() const {
  struct stat status{};
  if (fstat(fileno(file_.get()), &status) != 0) throw system_error("read the file");
  return status.st_size;
}

std::string PlainFile::head(size_t bytes) const {
  std::string text(bytes, '\0');
  text.resize(read(0, text.data(), bytes));
  return text;
}

size_t PlainFile::read(size_t start, char* out, size_t bytes) const {
  const ssize_t count = pread(fileno(file_.get()), out, bytes, static_cast<off_t>(start));
  if (count < 0) throw system_error("read the file");
  return count;
}

}  // namespace penstock::files
