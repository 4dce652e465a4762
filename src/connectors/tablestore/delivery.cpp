// Tablestore has no transactions, and a reply of 200 may still hold rows that failed. Only those are sent again.
//
// An insert is always a put on the condition that the row is absent, so it never changes one. To tell a row of its own
// earlier try from a conflict, it looks a key up, notes it if it is absent, and only then sends it. A table that was
// empty at the start needs no looking up.
#include "connectors/tablestore/delivery.h"

#include <algorithm>
#include <future>
#include <ranges>

namespace penstock::tablestore {
namespace {

constexpr size_t kMostInFlight = 8;
constexpr size_t kMostRequestRows = 200, kMostRequestBytes = 4'000'000;

Error conflict(const char* why, size_t origin) {
  return Error(ErrorKind::data, std::string("duplicate key: ") + why)
      .row(origin)
      .hint("mode upsert updates the rows that exist");
}

Column column_of_keys(std::span<const std::string_view> keys) {
  Column column;
  column.reset(Layout::bytes, keys.size());
  for (size_t row = 0; row < keys.size(); ++row) column.set_bytes(row, keys[row]);
  return column;
}

std::vector<std::span<const RowChange>> cut_into_requests(std::span<const RowChange> changes, BatchLimits limits) {
  const size_t most_rows = limits.rows == 0 ? kMostRequestRows : std::min(limits.rows, kMostRequestRows);
  const size_t most_bytes = limits.bytes == 0 ? kMostRequestBytes : std::min(limits.bytes, kMostRequestBytes);
  std::vector<std::span<const RowChange>> requests;
  while (!changes.empty()) {
    size_t count = 1;
    for (size_t bytes = changes[0].change.size(); count < std::min(changes.size(), most_rows); ++count) {
      bytes += changes[count].change.size();
      if (bytes > most_bytes) break;
    }
    requests.push_back(changes.first(count));
    changes = changes.subspan(count);
  }
  return requests;
}

[[noreturn]] void refuse(const RowChange& row, Error error) {
  const std::string code = error.parts().code;
  if (code == kConditionFailed) throw conflict("the table has it already", row.origin);
  const bool is_the_rows_fault =
      code == "OTSParameterInvalid" || code == "OTSInvalidPK" || code.starts_with("OTSOutOf");
  if (is_the_rows_fault) error.reclassify(ErrorKind::data).row(row.origin);
  throw std::move(error);
}

void add_row(Request& request, Operation operation, const RowChange& row) {
  constexpr uint64_t kPut = 1, kUpdate = 2, kDelete = 3, kAlways = 0, kIfAbsent = 2;
  const bool adds = operation == Operation::insert || operation == Operation::ensure;
  const uint64_t otherwise = operation == Operation::remove ? kDelete : kUpdate;
  request.nested(2, [&] {
    request.number(1, adds || operation == Operation::put ? kPut : otherwise);
    request.bytes(2, operation == Operation::ensure ? row.key : row.change);
    request.nested(3, [&] { request.required(1, adds ? kIfAbsent : kAlways); });
  });
}

}  // namespace

Delivery::Delivery(const Endpoint& endpoint, const SessionContext& context, Service& service, Table table,
                   KeyNotes* notes, std::atomic<int64_t>& rows_stored)
    : endpoint_(endpoint),
      context_(context),
      table_(std::move(table)),
      notes_(notes),
      looks_first_(notes != nullptr && has_rows(service, table_)),
      rows_stored_(rows_stored) {}

void Delivery::send(std::span<const RowChange> changes, BatchLimits limits) {
  const std::vector<std::span<const RowChange>> requests = cut_into_requests(changes, limits);
  const size_t lanes = std::min(requests.size(), kMostInFlight);
  while (services_.size() < lanes) services_.push_back(std::make_unique<Service>(endpoint_, context_));
  std::vector<std::optional<Error>> errors(requests.size());
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t lane) {
    for (size_t index = next++; index < requests.size(); index = next++) {
      try {
        write(*services_[lane], without_those_stored(*services_[lane], requests[index]));
      } catch (const Error& error) {
        errors[index] = error;
        next = requests.size();
      }
    }
  };
  std::vector<std::future<void>> running;
  running.reserve(lanes);
  for (size_t lane = 0; lane < lanes; ++lane) running.push_back(std::async(std::launch::async, work, lane));
  for (std::future<void>& lane : running) lane.get();
  for (const std::optional<Error>& error : errors) {
    if (error) throw Error(*error);
  }
}

std::vector<Delivery::Pending> Delivery::without_those_stored(Service& service, std::span<const RowChange> changes) {
  using enum KeyNotes::Claim::Outcome;
  std::vector<bool> is_stored(changes.size());
  KeyNotes::Claim claim;
  if (notes_ != nullptr) {
    const std::vector<std::string_view> keys(std::from_range, changes | std::views::transform(&RowChange::key));
    if (looks_first_) is_stored = find_keys(service, table_, keys);
    claim = notes_->claim(column_of_keys(keys), is_stored);
    if (claim.outcome > sent_before)
      throw conflict(claim.outcome == repeated ? "the input has it twice" : "the table has it already",
                     changes[claim.row].origin);
  }
  std::vector<Pending> rows;
  for (size_t i = 0; i < changes.size(); ++i) {
    if (!is_stored[i]) rows.push_back({&changes[i], changes[i].operation, claim.outcome == sent_before});
  }
  return rows;
}

void Delivery::write(Service& service, std::vector<Pending> rows) {
  Request request;
  for (Tries tries(context_.watchdog); !rows.empty();) {
    request.clear();
    request.nested(1, [&] {
      request.bytes(1, table_.name.name);
      for (const Pending& each : rows) add_row(request, each.operation, *each.row);
    });
    const std::vector<std::string_view> results = service.call("BatchWriteRow", request).message(1).all_bytes(2);
    if (results.size() != rows.size()) protobuf::throw_malformed();
    std::vector<Pending> again;
    std::optional<Error> obstacle;
    std::optional<std::pair<Pending, Error>> fault;
    for (size_t i = 0; i < rows.size(); ++i) {
      Pending row = rows[i];
      row.may_be_there |= service.may_have_run_twice();
      const Message result(results[i]);
      const std::optional<Error> error =
          result.number(1) != 0 ? std::nullopt : std::optional(error_in(result.message(2)));
      const bool is_there =
          error && error->parts().code == kConditionFailed && (row.may_be_there || row.operation == Operation::ensure);
      if (!error && row.operation == Operation::clear) {
        again.push_back({row.row, Operation::ensure});
      } else if (!error || is_there) {
        ++rows_stored_;
        tries.note_progress();
      } else if (error->kind() == ErrorKind::transient) {
        again.push_back({row.row, row.operation, row.may_be_there || Tries::leaves_doubt(*error)});
        obstacle = error;
      } else {
        // Another writer has come between, and a rerun must not take its row for ours.
        if (notes_ != nullptr && !row.may_be_there) notes_->forget(row.row->key);
        if (!fault) fault.emplace(row, *error);
      }
    }
    if (fault) refuse(*fault->first.row, fault->second);
    if (obstacle) tries.pause_or_throw(*obstacle);
    rows = std::move(again);
  }
}

}  // namespace penstock::tablestore
