#pragma once

#include "engine/feed.h"
#include "engine/mapping.h"
#include "engine/packed_reader.h"
#include "engine/records.h"
#include "engine/rejects.h"

// What a try of a task and the coordinator say to each other. The try speaks first, and at least once a kPulse.
namespace penstock::spark {

inline constexpr std::chrono::milliseconds kPulse{250};

// A place where rows enter the steps that the tasks run.
struct Entry {
  std::string reader;  // the step that they go to
  size_t input = 0;    // and the place in its `from`
  std::string step;    // where they come from
  Table shape;
  bool key_is_per_table = false;
};

// Rows that the coordinator has read, and hands out.
struct Served {
  size_t entry = 0;
  Scan scan;
  size_t begin = 0, end = 0;  // chunks
};

// Rows that a try reads from their server.
struct Fetched {
  size_t entry = 0;
  Endpoint endpoint;
  std::string moment;  // if empty, the try's own
  size_t batch_rows = 0;
  Origin::Piece piece;
  Split split;
};

// All that a try needs to know, passwords included.
struct Order {
  Pipeline pipeline;  // the steps after the entries; the output is the last
  std::vector<Entry> entries;
  std::variant<Fetched, Served> rows;
  std::vector<Served> small_sides;  // of the joins that those rows pass
  std::vector<size_t> seen_sides;   // the entries among them whose bad rows an earlier task reports
  std::optional<Binding> binding;   // to the work table; without one, the rows go back to the coordinator
  std::string table;                // for messages
  std::string token;                // marks the try's sessions
  std::string coordinator_host;
};

struct Counts {
  int64_t rows_read = 0, bytes_read = 0, rows_written = 0;
};

enum class Verdict : uint8_t {
  go,
  wait,   // ask again
  leave,  // the task needs no more of this try
  fail,   // Spark is to count a failure
};

// Each request names its reply, if it has one.
struct Join {  // Verdict, and after `go` the Order
  size_t job = 0, task = 0;
};
struct Pulse {  // Verdict
  Counts counts;
};
struct ChunkWanted {  // PackedRows
  size_t chunk = 0;
};
struct SetAside {
  std::vector<Rejected> rows;
};
struct Notice {
  std::string text;
};
struct Ready {  // Verdict: whether to commit
  Counts counts;
  std::map<std::string, int64_t> step_rows;
  Commit sample;  // for its witness
};
struct Committed {};  // Verdict
struct Failed {       // Verdict
  Error::Parts error;
};
using Request = std::variant<Join, Pulse, ChunkWanted, PackedRows, SetAside, Notice, Ready, Committed, Failed>;

// The codec is slow to compile, so it is instantiated once.
Buffer to_bytes(const Request& request);
Buffer to_bytes(const Order& order);
Buffer to_bytes(const PackedRows& rows);
Buffer to_bytes(Verdict verdict);
template <typename Message>
Message from_bytes(const Buffer& bytes);

}  // namespace penstock::spark
