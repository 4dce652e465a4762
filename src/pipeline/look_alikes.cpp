#include "pipeline/look_alikes.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "pipeline/mistakes.h"

namespace penstock {

void refuse_look_alikes(std::string_view text, std::string_view what) {
  for (const std::string_view space : {"\u00A0", "\u200B", "\u3000", "\uFEFF"}) {
    if (text.contains(space))
      throw mistake(fmt::format("{} holds a no-break, wide or invisible space", what), "type that part again");
  }
  for (const std::string_view mark : split("： ； ， ？ ＆ （ ） “ ” ‘ ’", ' ')) {
    if (text.contains(mark)) throw mistake(fmt::format("{} holds {}", what, mark), "type the plain mark in its place");
  }
}

}  // namespace penstock
