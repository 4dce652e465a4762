#pragma once

#include <optional>

#include "connectors/streamload/product.h"
#include "connectors/streamload/rows.h"
#include "core/types.h"
#include "http/client.h"

namespace penstock::streamload {

// What the fields of encoded rows are, and where they go.
struct RowFormat {
  const Product* product;
  TableName table;
  Schema fields;          // in the order they are written
  size_t key_fields = 0;  // how many of the first are the table's key
  bool partial = false;   // the other columns keep their values
  bool base64 = false;    // how the server reads binary values in CSV
};

// Rows as one request, in the fastest form that carries each of their values.
class Payload {
 public:
  Payload(const RowFormat& format, const Rows& rows);

  [[nodiscard]] const Body& body() const { return respelled_ ? *respelled_ : rows_.body; }
  [[nodiscard]] size_t rows() const { return rows_.count; }
  [[nodiscard]] const http::Headers& headers() const { return headers_; }
  [[nodiscard]] char field_end() const { return field_end_; }

 private:
  bool find_separators();
  void spell_csv();
  void spell_json();
  void respell(const std::function<void(std::string_view row, Buffer& out)>& spell_row);

  const RowFormat& format_;
  const Rows& rows_;
  char field_end_ = kFieldEnd, row_end_ = kRowEnd;
  std::optional<Body> respelled_;
  http::Headers headers_;
};

}  // namespace penstock::streamload
