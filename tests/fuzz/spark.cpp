// The messages between Spark's tasks and their coordinator.
#include "spark/protocol.h"
#include "target.h"

namespace penstock::fuzz {
namespace {

template <typename Message>
void read_message(Input input) {
  Buffer bytes;
  bytes.append(input.rest());
  const Buffer again = spark::to_bytes(spark::from_bytes<Message>(bytes));
  require(spark::to_bytes(surely([&] { return spark::from_bytes<Message>(again); })).size() == again.size(),
          "a message reads back");
}

template <typename Message>
std::string seed(const Message& message) {
  return std::string(spark::to_bytes(message).view());
}

}  // namespace

Targets spark_targets() {
  const Table table{.name = {"s", "t"}, .fields = {{.name = "c", .members = {{}}}}, .key = {"c"}};
  return {
      {"spark_request",
       read_message<spark::Request>,
       {seed<spark::Request>(spark::Ready{.step_rows = {{"step", 1}}}),
        seed<spark::Request>(spark::SetAside{.rows = {{}}}),
        seed<spark::Request>(spark::Failed{Error(ErrorKind::data, "no").row(1).parts()})}},
      {"spark_order",
       read_message<spark::Order>,
       {seed(spark::Order{.entries = {{.shape = table}}, .small_sides = {{.scan = {.table = table}}}})}},
  };
}

}  // namespace penstock::fuzz
