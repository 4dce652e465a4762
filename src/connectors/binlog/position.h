#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::binlog {

struct FilePosition {
  std::string file;
  uint64_t offset = 0;

  static std::optional<FilePosition> parse(std::string_view text);  // "binlog.000012:157"
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_before(const FilePosition& other) const;
};

// MySQL names a transaction by where it began and a number; MariaDB by a domain, a server and a number.
struct Gtid {
  std::string source;  // the 16 bytes of a UUID and then any tag; empty in MariaDB
  uint32_t domain = 0, server = 0;
  uint64_t number = 0;  // 0: the transaction has no GTID
};

// The transactions that lie before some point.
class GtidSet {
 public:
  static std::optional<GtidSet> parse(std::string_view text);  // as either server prints it
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string encoded() const;  // for MySQL's COM_BINLOG_DUMP_GTID

  void add(const Gtid& gtid);
  [[nodiscard]] bool contains(const GtidSet& other) const;

 private:
  struct Range {
    uint64_t first, last;
  };
  static void add_range(std::vector<Range>& ranges, Range added);
  bool parse_source(std::string_view text);
  bool parse_domain(std::string_view text);

  std::map<std::string, std::vector<Range>> sources_;
  std::map<uint32_t, Gtid> domains_;  // the last of each
};

// A point between two transactions. With GTIDs it holds on any server that has those transactions.
struct Position {
  FilePosition place;
  std::optional<GtidSet> gtids;

  static Position parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  // `end` has both forms where the server does.
  [[nodiscard]] bool has_reached(const Position& end) const;
};

// Tells one binlog file from another of the same name, after a reset or on another server.
struct FileIdentity {
  std::string name;
  uint32_t created = 0;
};

}  // namespace penstock::binlog
