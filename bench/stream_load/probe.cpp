// The native parts of the Stream Load benchmark:
//   read URL TABLE LANES   reads the table and counts its rows as a copy would, but drops them
//   encode URL TABLE       prints the microseconds of CPU that encoding a row takes
//   discard                prints a loopback port, and there plays a backend that only counts rows
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <fmt/format.h>
#include <algorithm>
#include <atomic>
#include <ctime>
#include <thread>

#include "connectors/registry.h"
#include "connectors/streamload/layout.h"
#include "core/strings.h"
#include "pipeline/url.h"

namespace penstock {
namespace {

using Visit = std::function<void(const Scan&, const Batch&)>;

void read_table(const std::string& url, const std::string& table, size_t lanes, const Visit& visit) {
  Watchdog watchdog(std::chrono::minutes(1));
  const SessionContext context{.watchdog = watchdog, .notice = [](const std::string&) {}};
  const auto source = open_source(parse_url(url, "."), context);
  const TableName name{source->default_space(), table};
  Scan scan{.table = source->describe({&name, 1}).at(0)};
  scan.fields = scan.table.fields;
  const std::vector<Split> splits = source->plan(scan, {.count = 4 * lanes, .readers = lanes});
  const Scan* scans[] = {&scan};
  const auto readers = source->open_readers(scans, lanes, Consistency::snapshot);
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads;
  for (const auto& reader : readers) {
    threads.emplace_back([&] {
      Batch batch;
      for (size_t split = next++; split < splits.size(); split = next++) {
        reader->start(scan, splits[split]);
        for (bool more = true; more;) {
          batch.reset(scan.fields, {.rows = 8192, .bytes = size_t{384} << 10});
          more = reader->read(batch);
          visit(scan, batch);
        }
      }
    });
  }
}

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

void time_encoding(const std::string& url, const std::string& table) {
  constexpr size_t kLoadBytes = size_t{32} << 20;
  std::optional<streamload::RowLayout> layout;
  streamload::Rows rows;
  double seconds = 0, count = 0;
  read_table(url, table, 1, [&](const Scan& scan, const Batch& batch) {
    if (!layout) layout = layout_for_rows({.table = scan.table, .fields = scan.fields}, streamload::kStarRocks, true);
    if (rows.body.size() > kLoadBytes) rows.clear();
    const double start = thread_seconds();
    count += static_cast<double>(layout->encoder.encode(batch, 0, batch.rows, rows));
    seconds += thread_seconds() - start;
  });
  fmt::println("{}", seconds / count * 1e6);
}

size_t count_row_ends(std::string_view bytes) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  size_t count = 0;
  // Blocks of a fixed size become vector instructions.
  for (; bytes.size() >= 128; bytes.remove_prefix(128)) {
    uint8_t lanes[16] = {};
    for (size_t at = 0; at < 128; at += 16) {
      for (size_t i = 0; i < 16; ++i) lanes[i] += bytes[at + i] == streamload::kRowEnd ? 1 : 0;
    }
    const auto* sums = reinterpret_cast<const char*>(lanes);
    count += (load<uint64_t>(sums) + load<uint64_t>(sums + 8)) * kOnes >> 56;
  }
  return count + std::ranges::count(bytes, streamload::kRowEnd);
}

void discard_loads(int client) {
  std::string buffer(size_t{256} << 10, ' ');
  const auto receive = [&] {
    return std::string_view(buffer.data(), std::max<ssize_t>(recv(client, buffer.data(), buffer.size(), 0), 0));
  };
  const auto reply = [&](std::string_view text) { send(client, text.data(), text.size(), MSG_NOSIGNAL); };
  for (std::string_view head = receive(); !head.empty(); head = receive()) {
    constexpr std::string_view kLength = "Content-Length: ";
    int64_t left = to_integer(head.substr(head.find(kLength) + kLength.size()));
    reply("HTTP/1.1 100 Continue\r\n\r\n");
    size_t rows = 0;
    for (std::string_view piece; left > 0 && !(piece = receive()).empty(); left -= std::ssize(piece))
      rows += count_row_ends(piece);
    const std::string body = fmt::format(R"({{"Status": "Success", "NumberLoadedRows": {}}})", rows);
    reply(fmt::format("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{}", body.size(), body));
  }
  close(client);
}

int serve() {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener, generic, size) != 0 || listen(listener, 64) != 0 || getsockname(listener, generic, &size) != 0)
    return 1;
  fmt::println("{}", ntohs(address.sin_port));
  std::fflush(stdout);
  for (int client = 0; (client = accept(listener, nullptr, nullptr)) >= 0;) std::thread(discard_loads, client).detach();
  return 1;
}

}  // namespace
}  // namespace penstock

int main(int count, char** values) {
  using namespace penstock;
  const Names arguments(values + 1, values + count);
  if (arguments.at(0) == "discard") return serve();
  if (arguments.at(0) == "encode") {
    time_encoding(arguments.at(1), arguments.at(2));
    return 0;
  }
  std::atomic<size_t> rows = 0;
  read_table(arguments.at(1), arguments.at(2), to_integer(arguments.at(3)),
             [&](const Scan& /*scan*/, const Batch& batch) { rows += batch.rows; });
  fmt::println(R"({{"rows_written": {}}})", rows.load());
  return 0;
}
