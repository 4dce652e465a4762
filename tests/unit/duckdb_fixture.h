#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "core/connector.h"
#include "core/error.h"
#include "core/value_text.h"

namespace penstock::duckdb {

using Rows = std::vector<Names>;

// A session context and a folder of the test's own.
class DuckTest : public testing::Test {
 protected:
  DuckTest() {
    std::string name = std::filesystem::temp_directory_path() / "penstock-test-XXXXXX";
    folder = context.spill_folder = mkdtemp(name.data());
  }
  ~DuckTest() override { std::filesystem::remove_all(folder); }

  static void append_text(const Schema& fields, const Batch& batch, Rows& rows) {
    for (size_t row = 0; row < batch.rows; ++row) {
      Names& values = rows.emplace_back();
      for (size_t i = 0; i < fields.size(); ++i) {
        const Column& column = batch.columns[i];
        values.push_back(column.is_null(row) ? "NULL" : value_string(fields[i].type, column, row));
      }
    }
  }

  static Batch batch_of(const Schema& fields, const Rows& rows) {
    Batch batch;
    batch.reset(fields, {.rows = rows.size()});
    for (const Names& values : rows) {
      for (size_t i = 0; i < fields.size(); ++i) {
        const Type& type = fields[i].type;
        if (values[i] == "NULL") {
          batch.columns[i].set_null(batch.rows);
        } else {
          EXPECT_STREQ(parser_for(type.kind)(type, values[i], batch.columns[i], batch.rows), nullptr) << values[i];
        }
      }
      ++batch.rows;
    }
    return batch;
  }

  template <typename Work>
  static Error error_of(Work work) {
    try {
      work();
    } catch (const Error& error) {
      return error;
    }
    ADD_FAILURE() << "there was no error";
    return {ErrorKind::invalid, ""};
  }

  Watchdog watchdog{std::chrono::seconds(30)};
  SessionContext context{.watchdog = watchdog, .notice = [](const std::string&) {}, .memory = size_t{256} << 20};
  std::filesystem::path folder;
};

}  // namespace penstock::duckdb
