#include "pipeline/table_pattern.h"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/mistakes.h"

namespace penstock {
namespace {

constexpr size_t kEnd = std::string_view::npos;
constexpr size_t kLongestItem = 512;
constexpr std::string_view kSpecial = ";.*[]\"`\n";
constexpr const char* kQuoteHint = "put a name that holds ; . * [ or ] in double quotes or backticks";

bool is_quote(char c) { return c == '"' || c == '`'; }

void check_count(size_t count) {
  if (count > kMaxTablePatterns) {
    throw mistake(fmt::format("the table expression expands to more than {} names", kMaxTablePatterns), "use *");
  }
}

// The inside of "[001-100]" or "[1,3,7-9]".
Names expand_range(std::string_view range) {
  const std::string written = shown("[" + std::string(range) + "]");
  Names numbers;
  for (const std::string_view member : split(range, ',')) {
    const auto ends = split(member, '-');
    const std::string_view first = trim(ends.front()), last = trim(ends.back());
    if (ends.size() > 2 || !is_digits(first) || !is_digits(last) || first.size() > 18 || last.size() > 18) {
      throw mistake(written + " is not a range of numbers", std::string("write it as [001-100], or ") + kQuoteHint);
    }
    const int64_t low = to_integer(first), high = to_integer(last);
    if (low > high) throw mistake("the range " + written + " runs backwards");
    if (fmt::format("{:0{}}", high, first.size()) != last) {
      throw mistake("the ends of " + written + " are padded differently", "give both the same number of digits");
    }
    check_count(numbers.size() + static_cast<size_t>(high - low) + 1);
    for (int64_t number = low; number <= high; ++number) numbers.push_back(fmt::format("{:0{}}", number, first.size()));
  }
  return numbers;
}

// Splits at each of `separators` that is outside quotes, and trims the parts.
std::vector<std::string_view> split_unquoted(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (is_quote(text[i])) {
      const size_t length = quoted_length(text.substr(i));
      if (length == kEnd) throw mistake("a quote in " + shown(text) + " is not closed");
      i += length - 1;
    } else if (separators.contains(text[i])) {
      parts.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  parts.push_back(trim(text.substr(start)));
  return parts;
}

std::vector<NamePattern> parse_name(std::string_view text, std::string_view item) {
  std::vector<NamePattern> patterns(1);
  while (!text.empty()) {
    size_t length = 1;
    if (text[0] == '*') {
      for (NamePattern& pattern : patterns) pattern.pieces.emplace_back();
    } else if (text[0] == '[' || text[0] == ']') {
      length = text.find(']') + 1;
      if (length < 2) throw mistake("the brackets in " + shown(item) + " do not pair up", kQuoteHint);
      const Names numbers = expand_range(text.substr(1, length - 2));
      check_count(patterns.size() * numbers.size());
      std::vector<NamePattern> product;
      for (const NamePattern& pattern : patterns) {
        for (const std::string& number : numbers) product.emplace_back(pattern).pieces.back() += number;
      }
      patterns = std::move(product);
    } else {
      length = is_quote(text[0]) ? quoted_length(text) : std::min(text.find_first_of("*[]\"`"), text.size());
      const std::string_view written = text.substr(0, length);
      const std::string piece = is_quote(text[0]) ? unquote(written) : std::string(written);
      for (NamePattern& pattern : patterns) pattern.pieces.back() += piece;
    }
    text.remove_prefix(length);
  }
  if (patterns.front().display().empty()) throw mistake("a name in " + shown(item) + " is empty", kQuoteHint);
  return patterns;
}

}  // namespace

bool NamePattern::matches(std::string_view name) const {
  if (is_exact()) return name == pieces.front();
  if (!name.starts_with(pieces.front())) return false;
  name.remove_prefix(pieces.front().size());
  for (size_t i = 1; i + 1 < pieces.size(); ++i) {
    const size_t at = name.find(pieces[i]);
    if (at == kEnd) return false;
    name.remove_prefix(at + pieces[i].size());
  }
  return name.ends_with(pieces.back());
}

std::string NamePattern::display() const { return join(pieces, "*"); }

std::vector<TablePattern> parse_table_expression(std::string_view expression) {
  std::vector<TablePattern> patterns;
  for (const std::string_view item : split_unquoted(expression, ";\n")) {
    if (item.empty()) continue;
    if (item.size() > kLongestItem) throw mistake(fmt::format("{} is longer than {} bytes", shown(item), kLongestItem));
    const bool excludes = item.starts_with('!');
    const auto parts = split_unquoted(item.substr(excludes ? 1 : 0), ".");
    if (parts.size() > 2) throw mistake(shown(item) + " has more parts than database.table", kQuoteHint);
    const auto tables = parse_name(parts.back(), item);
    const auto spaces = parts.size() == 2 ? parse_name(parts.front(), item) : std::vector<NamePattern>(1);
    check_count(patterns.size() + spaces.size() * tables.size());
    for (const NamePattern& space : spaces) {
      for (const NamePattern& table : tables) {
        patterns.push_back(
            {.space = parts.size() == 2 ? std::optional(space) : std::nullopt, .table = table, .excludes = excludes});
      }
    }
  }
  if (patterns.empty()) throw mistake("the table expression is empty");
  if (std::ranges::all_of(patterns, &TablePattern::excludes))
    throw mistake("the table expression only leaves tables out", "start it with *; or quote a name that starts with !");
  return patterns;
}

TableName parse_table_name(std::string_view text) {
  const auto patterns = parse_table_expression(text);
  const auto& [space, table, excludes] = patterns.front();
  if (patterns.size() > 1 || !table.is_exact() || (space && !space->is_exact())) {
    throw mistake(shown(text) + " is not the name of one table", kQuoteHint);
  }
  return {.space = space ? space->display() : "", .name = table.display()};
}

std::string spell_name(std::string_view name) {
  const bool is_plain = name.find_first_of(kSpecial) == kEnd && trim(name) == name && !name.starts_with('!');
  return is_plain ? std::string(name) : enclose(name, '"');
}

std::string bind_table_expression(std::string_view expression, const Resolver& resolve) {
  expression = trim(expression);
  if (expression.starts_with("${") && expression.find('}') + 1 == expression.size())
    return substitute(expression, resolve);
  char open = 0;
  size_t scanned = 0;
  return substitute(expression, resolve, [&](const std::string& value, std::string_view before) {
    for (const char c : before.substr(std::exchange(scanned, before.size()))) {
      if (is_quote(c) && (open == 0 || open == c)) open = open == 0 ? c : '\0';
    }
    if (open != 0) {
      const std::string quoted = enclose(value, open);
      return quoted.substr(1, quoted.size() - 2);
    }
    if (spell_name(value) == value) return value;
    // Two quoted runs that touch would read as one with a doubled mark.
    return enclose(value, before.ends_with('"') ? '`' : '"');
  });
}

}  // namespace penstock
