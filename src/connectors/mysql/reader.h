#pragma once

#include <map>
#include <mutex>

#include "connectors/mysql/charset.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/row_decoder.h"

namespace penstock::mysql {

// Whether the server may turn some of its bytes into '?'.
bool may_hold_unmapped_bytes(const Field& field);

Scan in_session_syntax(const Connection& connection, Scan scan);

// The character sets that the readers of one source have learnt.
class LearntCharsets {
 public:
  Charset* find(const std::string& name, Connection& connection);  // null if it is too large to learn

 private:
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Charset>> charsets_;
};

class TableReader : public Reader {
 public:
  TableReader(const Endpoint& endpoint, const SessionContext& context, std::optional<int64_t> zone_offset,
              std::shared_ptr<LearntCharsets> charsets);

  void freeze();  // takes its snapshot
  void start(const Scan& scan, const Split& split) override;
  bool read(Batch& batch) override { return decoder_->read(connection_, batch); }

 private:
  std::map<size_t, Charset*> own_conversions(const Scan& scan);
  void ask_for_conversion(bool wanted);
  [[nodiscard]] std::string exact_column(const Field& field) const;

  Connection connection_;
  std::shared_ptr<LearntCharsets> charsets_;
  std::optional<RowDecoder> decoder_;
  bool converts_ = true;
};

}  // namespace penstock::mysql
