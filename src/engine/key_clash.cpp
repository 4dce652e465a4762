#include "engine/key_clash.h"

#include <fmt/format.h>

#include "core/row_bytes.h"
#include "engine/rejects.h"
#include "sql/session.h"

namespace penstock {

KeyClashCheck::KeyClashCheck(const Schema& fields, const Names& key, Among among)
    : shape_{.fields = fields, .key = key}, among_(among) {
  for (const std::string& name : key) columns_.push_back(require_field(fields, name, "the row"));
}

void KeyClashCheck::add(const Batch& written, const Part& part) {
  char table[2 * sizeof(uintptr_t)];  // and the branch, as a union may have one table twice
  store(store(table, &part.scan().table), part.branch);
  Buffer key;
  const std::scoped_lock lock(mutex_);
  for (size_t row = 0; row < written.rows; ++row) {
    key.clear();
    pack_row(written, columns_, row, key);
    keys_.add(key.view(), {table, sizeof table});
  }
}

void KeyClashCheck::throw_on_clash() {
  keys_.for_each_key([this](std::span<const Partitions::Record> records) {
    const bool one_table = records.front().value == records.back().value;
    if (among_ == Among::tables ? one_table : records.size() == 1) return;
    const auto name = [](const Partitions::Record& record) {
      return load<const Table*>(record.value.data())->name.display();
    };
    Batch row;
    row.reset(shape_.fields, {});
    unpack_row(records.front().key, columns_, 0, row);
    if (one_table) {
      throw Error(ErrorKind::data, "two rows have this key, so one would overwrite the other")
          .key(key_text(shape_, row, 0))
          .hint(kDuplicateKeyHint);
    }
    if (name(records.front()) == name(records.back())) {
      throw Error(ErrorKind::data, "two inputs of the union hold this key, so one row would overwrite the other")
          .key(key_text(shape_, row, 0))
          .hint("give each a constant field, and make that column part of the target's key");
    }
    throw Error(ErrorKind::data, fmt::format("both {} and {} hold this key, so one row would overwrite the other",
                                             name(records.front()), name(records.back())))
        .key(key_text(shape_, row, 0))
        .hint("add source_table_field to the input, and make that column part of the target's key");
  });
}

}  // namespace penstock
