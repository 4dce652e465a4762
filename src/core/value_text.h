#pragma once

#include <string>
#include <string_view>

#include "core/batch.h"

// Every kind of value as text and back, exactly. Pick the function once a column.
namespace penstock {

// Appends the value of a row that is not NULL. Dates are ISO, instants end in "+00", binary is copied as it is.
using Formatter = void (*)(const Type& type, const Column& column, size_t row, Buffer& out);
Formatter formatter_for(Kind kind);

// Sets the row from `text`. Returns nullptr, or why the text is no exact value of the type ("is not a date");
// the row is then left unset. Ranges and lengths are not checked here: see value_check.h.
using Parser = const char* (*)(const Type& type, std::string_view text, Column& column, size_t row);
Parser parser_for(Kind kind);

// The value as text; binary is hexadecimal.
std::string value_string(const Type& type, const Column& column, size_t row);
// The same, with \x before binary, as text files spell it.
std::string file_text(const Type& type, const Column& column, size_t row);
// For messages: NULL spelled out, text quoted and escaped, long values cut short.
std::string display_value(const Type& type, const Column& column, size_t row);

}  // namespace penstock
