#pragma once

#include "connectors/binlog/statement.h"

namespace penstock::binlog {

// Reads a column's name and definition, up to the end of its item. A key or a cascade in it goes to `statement`.
void read_column(Tokens& tokens, ColumnChange change, Statement& statement);
// What follows REFERENCES.
void read_reference(Tokens& tokens, Cascade cascade, Statement& statement);
// Takes CHARACTER SET or COLLATE and its value, if that comes next.
bool read_charset(Tokens& tokens, std::string& charset);

std::string_view base_type(const ColumnLayout& column);  // "varchar"
bool has_charset(const ColumnLayout& column);
// Gives a text column its character set. With `binary` it is no longer text.
void set_charset(ColumnLayout& column, const std::string& charset);

// A label as the catalog shows it, which has only the characters of three bytes and '?' for any other.
std::string catalog_label(std::string_view label);

}  // namespace penstock::binlog
