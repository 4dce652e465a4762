#include "connectors/file_output/recoder.h"

#include <fmt/format.h>
#include <iconv.h>

#include "core/error.h"
#include "core/strings.h"

namespace penstock::file_output {

Recoder::Recoder(std::string encoding) : encoding_(std::move(encoding)), converter_(nullptr, iconv_close) {
  // With a suffix such as //IGNORE it would drop what it cannot convert.
  iconv_t opened = iconv_open(encoding_.substr(0, encoding_.find('/')).c_str(), "UTF-8");
  if (reinterpret_cast<intptr_t>(opened) == -1)
    throw Error(ErrorKind::invalid, fmt::format("'{}' is not a known encoding", printable(encoding_)));
  converter_.reset(opened);
}

std::string_view Recoder::recode(std::string_view text) {
  size_t left = text.size(), room = 4 * text.size() + 16;
  out_.clear();
  char* in = const_cast<char*>(text.data());  // NOLINT(*-const-cast): iconv only reads it
  char* next = out_.room(room);
  if (iconv(converter_.get(), &in, &left, &next, &room) != 0) {
    throw Error(ErrorKind::data,
                fmt::format("{} lacks a character of the row: {}", encoding_, first_characters({in, left}, 1)));
  }
  out_.end_at(next);
  return out_.view();
}

}  // namespace penstock::file_output
