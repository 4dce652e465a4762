#include "connectors/changes/row_lookup.h"

#include "core/strings.h"
#include "core/value_text.h"

namespace penstock::changes {

bool RowLookup::complete(const Followed& followed, std::span<const size_t> missing, Batch& batch) {
  if (scan_.table.name != followed.table.name) scan_.table = followed.table;
  scan_.fields.clear();
  for (const size_t index : missing) scan_.fields.push_back(followed.fields[index]);
  if (!find(followed, batch)) {
    for (const size_t index : missing) batch.columns[index].set_null(batch.rows);
    return false;
  }
  for (size_t i = 0; i < missing.size(); ++i) batch.columns[missing[i]].copy_rows(batch.rows, found_.columns[i], 0, 1);
  for (const Fault& fault : found_.faults) batch.faults.push_back({batch.rows, fault.column, fault.reason});
  return true;
}

bool RowLookup::find(const Followed& followed, const Batch& batch) {
  Names conditions;
  for (const std::string& name : followed.table.key) {
    const size_t index = require_field(followed.fields, name, "the table");
    const Type& type = followed.fields[index].type;
    const Column& column = batch.columns[index];
    if (column.is_null(batch.rows)) return false;
    const std::string value = value_string(type, column, batch.rows);
    if (!is_utf8(value)) return false;  // the row has a fault for it
    conditions.push_back(syntax_.name(name) + " = " + syntax_.literal(type, value));
  }
  scan_.filter = join(conditions, " AND ");
  if (!reader_) reader_ = std::move(open_source_()->open_readers({}, 1, Consistency::per_split).front());
  reader_->start(scan_, {});
  found_.reset(scan_.fields, {.rows = 2});
  while (reader_->read(found_)) found_.grow(1);
  return found_.rows > 0;
}

}  // namespace penstock::changes
