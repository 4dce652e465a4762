#pragma once

#include "connectors/streamload/payload.h"
#include "connectors/streamload/row_encoder.h"
#include "core/connector.h"

namespace penstock::streamload {

// How the batches of a plan become the rows of a load.
struct RowLayout {
  RowFormat format;
  RowEncoder encoder;
};

// These throw if the table cannot take such rows.
RowLayout layout_for_rows(const WritePlan& plan, const Product& product, bool base64);
RowLayout layout_for_deletes(const WritePlan& plan, const Product& product, bool base64);

}  // namespace penstock::streamload
