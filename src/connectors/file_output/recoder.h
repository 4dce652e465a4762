#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/buffer.h"

namespace penstock::file_output {

// From UTF-8 to another character set.
class Recoder {
 public:
  explicit Recoder(std::string encoding);

  // Valid until the next call. A character that the set lacks is a data error.
  std::string_view recode(std::string_view text);

 private:
  std::string encoding_;
  std::unique_ptr<void, int (*)(void*)> converter_;
  Buffer out_;
};

}  // namespace penstock::file_output
