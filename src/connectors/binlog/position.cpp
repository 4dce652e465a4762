#include "connectors/binlog/position.h"

#include <fmt/format.h>
#include <algorithm>
#include <charconv>

#include "connectors/binlog/event.h"
#include "core/strings.h"

namespace penstock::binlog {
namespace {

constexpr size_t kUuidSize = 16, kLongestTag = 32;
constexpr std::string_view kNoGtids = "empty";

template <typename Number>
bool parse_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

uint64_t file_number(std::string_view file) { return to_integer(file.substr(file.rfind('.') + 1)); }

std::string uuid_text(std::string_view bytes) {
  std::string text = to_hex(bytes);
  for (const size_t dash : {8, 13, 18, 23}) text.insert(dash, 1, '-');
  return text;
}

}  // namespace

std::optional<FilePosition> FilePosition::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  FilePosition position{.file = std::string(text.substr(0, colon))};
  if (colon == std::string_view::npos || !position.file.contains('.') ||
      !parse_number(text.substr(colon + 1), position.offset))
    return std::nullopt;
  return position;
}

std::string FilePosition::text() const { return fmt::format("{}:{}", file, offset); }

bool FilePosition::is_before(const FilePosition& other) const {
  return file == other.file ? offset < other.offset : file_number(file) < file_number(other.file);
}

std::optional<GtidSet> GtidSet::parse(std::string_view text) {
  GtidSet set;
  if (trim(text).empty()) return set;
  for (const std::string_view part : split(text, ',')) {
    if (!(part.contains(':') ? set.parse_source(trim(part)) : set.parse_domain(trim(part)))) return std::nullopt;
  }
  return set;
}

// "uuid:1-5:7:tag:1-2"
bool GtidSet::parse_source(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  std::string digits(parts[0]);
  std::erase(digits, '-');
  std::optional<std::string> source = from_hex(digits);
  if (!source || source->size() != kUuidSize) return false;
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::string_view part = trim(parts[i]);
    if (count_digits(part) == 0) {
      if (part.empty() || part.size() > kLongestTag || i + 1 == parts.size()) return false;
      source->replace(kUuidSize, std::string::npos, lower(part));
      continue;
    }
    Range range{};
    if (!parse_number(part.substr(0, part.find('-')), range.first) ||
        !parse_number(part.substr(part.find('-') + 1), range.last) || range.first == 0 || range.last < range.first ||
        range.last > INT64_MAX)
      return false;
    add_range(sources_[*source], range);
  }
  return true;
}

// "domain-server-number"
bool GtidSet::parse_domain(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '-');
  Gtid gtid;
  if (parts.size() != 3 || !parse_number(parts[0], gtid.domain) || !parse_number(parts[1], gtid.server) ||
      !parse_number(parts[2], gtid.number))
    return false;
  add(gtid);
  return true;
}

std::string GtidSet::text() const {
  std::string text;
  std::string_view uuid;
  for (const auto& [source, ranges] : sources_) {
    if (const auto own = std::string_view(source).substr(0, kUuidSize); std::exchange(uuid, own) != own)
      text += "," + uuid_text(uuid);
    if (source.size() > kUuidSize) text += ":" + source.substr(kUuidSize);
    for (const auto [first, last] : ranges)
      text += first == last ? fmt::format(":{}", first) : fmt::format(":{}-{}", first, last);
  }
  for (const auto& [domain, last] : domains_) text += fmt::format(",{}-{}-{}", domain, last.server, last.number);
  return text.empty() ? text : text.substr(1);
}

std::string GtidSet::encoded() const {
  // Only servers that have tags know the form with them, which has its version on both sides of the count.
  const bool tagged = std::ranges::any_of(sources_, [](const auto& entry) { return entry.first.size() > kUuidSize; });
  std::string out;
  append_little(out, tagged ? uint64_t{1} << 56 | sources_.size() << 8 | 1 : sources_.size(), 8);
  for (const auto& [source, ranges] : sources_) {
    out.append(source, 0, kUuidSize);
    if (tagged) out += static_cast<char>((source.size() - kUuidSize) << 1) + source.substr(kUuidSize);
    append_little(out, ranges.size(), 8);
    for (const auto [first, last] : ranges) {
      append_little(out, first, 8);
      append_little(out, last + 1, 8);
    }
  }
  return out;
}

void GtidSet::add(const Gtid& gtid) {
  if (gtid.number == 0) return;
  if (gtid.source.empty()) {
    domains_[gtid.domain] = gtid;
  } else {
    add_range(sources_[gtid.source], {gtid.number, gtid.number});
  }
}

void GtidSet::add_range(std::vector<Range>& ranges, Range added) {
  const auto first = std::ranges::lower_bound(ranges, added.first - 1, {}, &Range::last);
  auto past = first;
  for (; past != ranges.end() && past->first - 1 <= added.last; ++past)
    added = {std::min(added.first, past->first), std::max(added.last, past->last)};
  ranges.insert(ranges.erase(first, past), added);
}

bool GtidSet::contains(const GtidSet& other) const {
  for (const auto& [source, wanted] : other.sources_) {
    const auto own = sources_.find(source);
    if (own == sources_.end()) return false;
    for (const auto [first, last] : wanted) {
      const auto range = std::ranges::lower_bound(own->second, last, {}, &Range::last);
      if (range == own->second.end() || range->first > first) return false;
    }
  }
  return std::ranges::all_of(other.domains_, [this](const auto& wanted) {
    const auto own = domains_.find(wanted.first);
    return own != domains_.end() && own->second.number >= wanted.second.number;
  });
}

Position Position::parse(std::string_view text) {
  text = trim(text);
  if (auto place = FilePosition::parse(text)) return {.place = std::move(*place)};
  if (auto gtids = GtidSet::parse(text == kNoGtids ? "" : text)) return {.gtids = std::move(gtids)};
  throw Error(ErrorKind::invalid, fmt::format("'{}' is no position in a binlog", printable(text)))
      .hint("write a file and an offset, such as binlog.000012:157, or the GTIDs that lie before the position");
}

std::string Position::text() const {
  if (!gtids) return place.text();
  const std::string text = gtids->text();
  return text.empty() ? std::string(kNoGtids) : text;
}

bool Position::has_reached(const Position& end) const {
  return gtids && end.gtids ? gtids->contains(*end.gtids) : !place.is_before(end.place);
}

}  // namespace penstock::binlog
