#include <gtest/gtest.h>

#include "change_log_support.h"
#include "connectors/postgres/column_encoder.h"
#include "connectors/postgres/numeric.h"
#include "core/strings.h"
#include "random_values.h"

namespace penstock::pgoutput {
namespace {

using postgres::Wire;

template <typename Int>
std::string big(Int value) {
  std::string bytes(sizeof value, '\0');
  postgres::store_big(bytes.data(), value);
  return bytes;
}

class Messages : public testing::Test {
 protected:
  Messages() {
    std::string columns;
    for (const Wire wire : {Wire::int8, Wire::boolean, Wire::bytea, Wire::text, Wire::float4, Wire::float8, Wire::date,
                            Wire::time, Wire::timestamptz, Wire::interval, Wire::numeric, Wire::uuid}) {
      Field& field = followed_.fields.emplace_back(postgres::field_of({.oid = static_cast<uint32_t>(wire)}));
      field.name = std::to_string(followed_.fields.size());
      columns += '\1' + field.name + '\0' + big(field.native.id) + big(-1);
    }
    decoded_.reset(followed_.fields, {});
    take("R" + big(1) + std::string("\0t\0d", 4) + big<int16_t>(followed_.fields.size()) + columns);
  }

  void take(const std::string& message) { decoder_.take(message, {&decoded_, 1}); }

  // Each value is text or binary at random.
  std::string tuple(const Batch& rows, size_t row) {
    std::string bytes = big<int16_t>(followed_.fields.size());
    for (size_t i = 0; i < followed_.fields.size(); ++i) {
      if (rows.columns[i].is_null(row)) {
        bytes += 'n';
      } else if (random_.between(0, 1) == 0) {
        const std::string text = file_text(followed_.fields[i].type, rows.columns[i], row);
        bytes += 't' + big<int32_t>(text.size()) + text;
      } else {
        postgres::ColumnEncoder encoder(followed_.fields[i]);
        Buffer value;
        postgres::append_rows({&encoder, 1}, {&rows.columns[i], 1}, row, row + 1, "b", value);
        bytes += value.view();
      }
    }
    return bytes;
  }

  RandomValues random_{10};
  Followed followed_{.table = {.key = {"1"}}};
  NoPostgresServer server_{false};
  Decoder decoder_{{&followed_, 1}, 0, server_};
  Batch decoded_;
};

TEST_F(Messages, DecodeToWhatWasEncoded) {
  const Batch rows = random_.batch(followed_.fields, 2000);
  for (size_t row = 0; row < rows.rows; ++row) {
    const std::string message = "I" + big(1) + "N" + tuple(rows, row);
    EXPECT_THROW(take(message.substr(0, random_.between(0, std::ssize(message) - 1))), Error);
    take(message);
    for (size_t i = 0; i < followed_.fields.size(); ++i) {
      ASSERT_EQ(stored_form(decoded_.columns[i], row), stored_form(rows.columns[i], row))
          << display_value(followed_.fields[i].type, rows.columns[i], row);
    }
  }
}

TEST_F(Messages, UpdateOfARowThatHasGoneIsStillTwoRows) {
  const size_t count = followed_.fields.size();
  take("U" + big(1) + "N" + big<int16_t>(count) + "t" + big(1) + "7" + std::string(count - 1, 'u'));
  EXPECT_EQ(decoded_.changes, std::vector({Change::before_update, Change::after_update}));
  EXPECT_EQ(decoded_.faults.back().reason, "gone");
  EXPECT_EQ(decoded_.columns[0].get<int64_t>(1), 7);
}

TEST_F(Messages, ProgressCountsOnlyBetweenTransactions) {
  take("B" + std::string(20, '\0'));
  EXPECT_FALSE(decoder_.take_progress(500));
  take("C" + std::string(9, '\0') + big<int64_t>(400) + big<int64_t>(0));
  EXPECT_EQ(decoder_.position(), 400);
  EXPECT_FALSE(decoder_.take_progress(300));
  EXPECT_TRUE(decoder_.take_progress(500));
}

}  // namespace
}  // namespace penstock::pgoutput
