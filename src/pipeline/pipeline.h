#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/connector.h"
#include "core/endpoint.h"
#include "core/file_options.h"
#include "pipeline/transform_options.h"

// A pipeline that has passed validation: parameters are filled in, connections resolved and paths absolute.
namespace penstock {

// How many bad rows a run may set aside: a count, or a share of the rows read.
struct RejectLimit {
  int64_t rows = 0;
  double percent = 0;

  [[nodiscard]] bool allows_any() const { return rows > 0 || percent > 0; }
};

struct Settings {
  RejectLimit max_rejects;
  size_t concurrency = 0;  // 0: the engine chooses
  size_t memory = size_t{256} << 20;
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  size_t retries = 5;
  Consistency consistency = Consistency::snapshot;
};

// One entry of a field list.
struct FieldSpec {
  std::string name;
  std::optional<Type> type;
  std::string comment;
  bool is_key = false;
  std::string type_name;  // as written; without `type`, it is one that Penstock does not know
};

// Read only the rows whose `field` has passed, less `overlap`, the highest value of the last run.
struct Incremental {
  std::string field;
  std::optional<std::chrono::milliseconds> overlap;  // for a date or a time
  std::optional<size_t> overlap_ids;                 // for an integer
};

inline constexpr std::string_view kStartWithSnapshot = "snapshot", kStartNow = "now";

struct InputStep {
  std::optional<Endpoint> endpoint;  // none for a file
  std::string table;                 // an expression
  std::string query;
  std::string path;
  FileOptions file;  // how to read it; the engine adds the path and the fields
  Names split_key;
  std::string filter;
  size_t batch_rows = 0;  // 0: the engine chooses
  std::vector<FieldSpec> fields;
  std::string source_table_field;
  std::optional<Incremental> incremental;
  std::optional<Consistency> consistency;
  std::string start{kStartWithSnapshot};  // for a stream; or kStartNow, or a position in the log
  std::vector<TableName> only;            // set by the engine, in place of `table`
};

struct Mapping {
  enum class By : uint8_t { name, row, list };
  By by = By::name;
  std::vector<std::pair<std::string, std::string>> pairs;  // target field, input field
};

enum class InvalidDates : uint8_t { reject, null };
enum class EmptyStrings : uint8_t { reject, null };
enum class NulBytes : uint8_t { reject, strip, replace };

enum class IfNoKey : uint8_t { fail, insert };
enum class Changes : uint8_t { apply, append };

struct OutputStep {
  std::optional<Endpoint> endpoint;  // none for a file
  std::string system;                // empty for a file. In a draft it may stand without an endpoint
  FileOutputOptions file;
  std::optional<TableName> table;  // none: each source table goes to one of its own name. `space` may be empty
  WriteMode mode = WriteMode::insert;
  Names key;
  IfNoKey if_no_key = IfNoKey::fail;
  std::string time_zone;  // of times that have none; empty for UTC
  Mapping mapping;
  std::vector<FieldSpec> fields;  // the target fields to write, in this order; empty for all
  BatchLimits batch;              // 0: the target's default
  std::optional<CreateOptions> create;
  std::vector<std::string> before, after;
  InvalidDates invalid_dates = InvalidDates::reject;
  EmptyStrings empty_strings = EmptyStrings::reject;
  NulBytes nul_bytes = NulBytes::reject;
  Changes changes = Changes::apply;  // for a stream
  bool add_columns = false;
};

struct Step {
  std::string name;
  Names from;
  std::variant<InputStep, OutputStep, FilterStep, ComputeStep, SelectStep, RouteStep, UnionStep, ThrottleStep, MaskStep,
               EncryptStep, DecryptStep, EmbedStep, JoinStep, AggregateStep, DeduplicateStep, SqlStep>
      options;
};

enum class RunMode : uint8_t { batch, stream };

struct Pipeline {
  std::string name;
  RunMode mode = RunMode::batch;
  Settings settings;
  std::vector<Step> steps;     // each after the steps it reads from
  std::string movable_folder;  // its files stay the same ones wherever this is moved

  [[nodiscard]] const Step& step(const std::string& step_name) const;  // or the route of that exit
};

}  // namespace penstock
