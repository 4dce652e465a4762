#pragma once

#include <functional>
#include <string_view>

#include "transforms/steps.h"

namespace penstock::transforms {

// Turns one value into another. One for each thread.
class Recoder {
 public:
  virtual ~Recoder() = default;
  // Appends the result and returns nullptr, or returns why there is none, without showing the value.
  virtual const char* recode(std::string_view value, Buffer& out) = 0;
};

struct Recoding {
  Names fields;
  Type result;
  bool keeps_key = false;  // a value has one result, and no other has the same
  std::function<std::unique_ptr<Recoder>()> open;
};

// A step that recodes each value of some fields: its bytes if it is binary, and otherwise its text. NULL stays NULL.
RowStep make_recoding_step(Recoding recoding, const Table& input);

// Throws if OpenSSL reports a failure.
void require_openssl(bool succeeded);

}  // namespace penstock::transforms
