#pragma once

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/strings.h"

namespace penstock::pgoutput {

using Lsn = uint64_t;  // a position in the write-ahead log

inline std::string lsn_text(Lsn lsn) { return fmt::format("{:X}/{:X}", lsn >> 32, lsn & UINT32_MAX); }

inline Lsn parse_lsn(std::string_view text) {
  const auto read = [](std::string_view digits, uint32_t& half) {
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), half, 16);
    return error == std::errc() && end == digits.end();
  };
  text = trim(text);
  const size_t slash = text.find('/');
  uint32_t high = 0, low = 0;
  if (slash != std::string_view::npos && read(text.substr(0, slash), high) && read(text.substr(slash + 1), low))
    return Lsn{high} << 32 | low;
  throw Error(ErrorKind::invalid, fmt::format("'{}' is no position in PostgreSQL's log", printable(text)))
      .hint("write it as pg_current_wal_lsn() does, such as 16/B374D848");
}

}  // namespace penstock::pgoutput
