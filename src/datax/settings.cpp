#include "datax/settings.h"

#include <fmt/format.h>
#include <algorithm>
#include <charconv>

#include "core/strings.h"

namespace penstock::datax {

Speed read_speed(const Section& speed, const Section& of_channel) {
  Draft& draft = speed.draft;
  speed.pass_over({"concurrent", "batchSize", "bytes"});
  speed.allow("throttle", {"false"}, "set 'record' or 'byte'");
  std::optional<int64_t> channels;
  const auto limit = [](const Section& section, const char* key) {
    return std::max<int64_t>(section.number(key).value_or(0), 0);
  };
  for (const char* key : {"record", "byte"}) {
    if (limit(speed, key) > 0 && limit(of_channel, key) > 0)
      channels =
          std::min(channels.value_or(INT64_MAX), std::max<int64_t>(limit(speed, key) / limit(of_channel, key), 1));
  }
  const std::optional<int64_t> asked = speed.number("channel");
  if (!channels) channels = asked;
  draft.channels = std::clamp<int64_t>(channels.value_or(1), 1, INT32_MAX);
  const auto total = [&](const char* key, int64_t most) {
    const int64_t each = std::min(limit(of_channel, key), most / draft.channels);
    return std::min(limit(speed, key) > 0 ? limit(speed, key) : each * draft.channels, most);
  };
  return {.rows = total("record", 1'000'000'000),
          .bytes = total("byte", int64_t{1} << 40),
          .at = speed.at(),
          .names_channels = channels.has_value()};
}

void add_throttle(Draft& draft, const Speed& speed, int64_t flows, Flow& flow) {
  if (speed.rows == 0 && speed.bytes == 0) return;
  draft.name_columns(flow, speed.at);  // a query may repeat a name
  Node& step = draft.add_step("speed", "throttle", speed.at, flow);
  if (speed.rows > 0) put(step, "rows_per_second", std::to_string(std::max<int64_t>(speed.rows / flows, 1)));
  if (speed.bytes > 0) put(step, "bytes_per_second", std::to_string(std::max<int64_t>(speed.bytes / flows, 1)));
}

Node reject_limit(const Section& setting) {
  const Node* given = setting.find("errorLimit");
  if (given == nullptr ||
      (given->kind == Node::Kind::scalar && given->text.find_first_not_of("0.") == std::string::npos))
    return {};
  const Section limit = setting.child("errorLimit");
  const Node share = limit["percentage"];
  if (const auto rows = limit.number("record"))
    return *rows == 0 ? Node() : scalar(std::to_string(std::min<int64_t>(*rows, INT32_MAX)), limit["record"].at);
  if (!is_given(share)) return {};
  double fraction = -1;
  const std::string_view text = trim(share.text);
  if (std::from_chars(text.data(), text.data() + text.size(), fraction).ptr != text.data() + text.size() ||
      !(fraction >= 0 && fraction <= 1))
    setting.draft.refuse(share.at, "'percentage' is a fraction from 0 to 1");
  return fraction == 0 ? Node() : scalar(fmt::format("{:.10g}%", fraction * 100), share.at);
}

void read_common(const Section& column) {
  column.allow("datetimeFormat", {"yyyy-MM-dd HH:mm:ss"});
  column.allow("dateFormat", {"yyyy-MM-dd"});
  column.allow("timeFormat", {"HH:mm:ss"});
  column.allow("encoding", {"utf-8"});
  column.pass_over({"extraFormats"});
  column.draft.time_zone = column["timeZone"].text;
}

}  // namespace penstock::datax
