#include <fmt/format.h>

#include "connectors/duckdb/staging_table.h"
#include "connectors/duckdb/types.h"
#include "connectors/file_output/format.h"
#include "core/strings.h"

namespace penstock::file_output {
namespace {

// DuckDB would write a 128-bit integer as a double, and cut an interval to milliseconds: those go as text.
Field parquet_field(const Field& field) {
  std::string type = duckdb::column_type(field);
  for (const char* lossy : {"HUGEINT", "INTERVAL", "BIGNUM", "TIME WITH TIME ZONE"}) {
    if (type.contains(lossy)) type = "VARCHAR";
  }
  return duckdb::make_field(field.name, type);
}

// The rows gather in a table, which spills to disk, and DuckDB writes the file from it.
class ParquetDraft : public Draft {
 public:
  ParquetDraft(std::filesystem::path file, Schema fields, Compression compression, const SessionContext& context)
      : file_(std::move(file)),
        fields_(std::move(fields)),
        compression_(compression),
        memory_(context.memory),
        session_(duckdb::Database::in_memory(duckdb::Database::Reach::files, context), context),
        staging_(session_, fields_) {}

  [[nodiscard]] const Schema& fields() const override { return fields_; }

  void write(const Batch& batch, size_t begin, size_t end) override {
    bytes_ += batch.bytes(begin, end);
    const std::vector<Fault> faults = staging_.gather(duckdb::columns_of(batch), begin, end);
    if (!faults.empty()) throw Error(ErrorKind::data, faults[0].reason).column(faults[0].column);
  }

  void close() override {
    constexpr const char* kCodecs[] = {"snappy", "uncompressed", "gzip", "zstd"};
    const Syntax& syntax = session_.syntax();
    const auto null_of = [&](const Field& field) {
      return fmt::format("NULL::{} AS {}", field.native.name, syntax.name(field.name));
    };
    const std::string rows =
        staging_.rows() > 0 ? staging_.select() : "SELECT " + join_each(fields_, ", ", null_of) + " LIMIT 0";
    // A row group is held in memory as it is written.
    const size_t group_rows = std::clamp<size_t>(staging_.rows() * (memory_ / 16) / (bytes_ + 1), 2048, 122'880);
    session_.execute(
        fmt::format("COPY ({}) TO {} (FORMAT parquet, COMPRESSION {}, ROW_GROUP_SIZE {}, USE_TMP_FILE false)", rows,
                    syntax.text(file_.string()), kCodecs[static_cast<size_t>(compression_)], group_rows));
  }

 private:
  std::filesystem::path file_;
  Schema fields_;
  Compression compression_;
  size_t memory_, bytes_ = 0;
  duckdb::Session session_;
  duckdb::StagingTable staging_;
};

}  // namespace

std::unique_ptr<Draft> start_parquet(const std::filesystem::path& file, const Schema& fields,
                                     const FileOutputOptions& options, const SessionContext& context) {
  Schema stored;
  for (const Field& field : fields) stored.push_back(parquet_field(field));
  return std::make_unique<ParquetDraft>(file, std::move(stored), options.compression, context);
}

}  // namespace penstock::file_output
