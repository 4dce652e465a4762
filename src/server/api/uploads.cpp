// The only files that a project's pipelines can read and write.
#include <fmt/format.h>
#include <algorithm>
#include <fstream>

#include "core/durable_file.h"
#include "core/strings.h"
#include "http/url.h"
#include "server/api/route.h"

namespace penstock::server {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestName = 200;

fs::path folder_of(const Call& call) { return call.platform.uploads(call.project["id"].integer(), call.environment); }

fs::path named_file(const Call& call) {
  const std::string& name = call.path["name"].text();
  if (name.empty() || name.starts_with('.') || name.size() > kLongestName || !is_utf8(name) || printable(name) != name)
    throw invalid("name", fmt::format("a file's name has up to {} bytes, and does not start with a dot", kLongestName));
  return folder_of(call) / name;
}

fs::path existing_file(const Call& call) {
  fs::path file = named_file(call);
  if (!is_regular_file(file)) throw not_found("file");
  return file;
}

Json file_json(const fs::path& file) {
  using namespace std::chrono;
  return {{"name", file.filename().string()},
          {"bytes", file_size(file)},
          {"modified_at", file_clock::to_sys(last_write_time(file)).time_since_epoch() / 1ms}};
}

Json list_files(Call& call) {
  Json files = Json::array();
  for (const auto& entry : fs::directory_iterator(folder_of(call))) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) files.push(file_json(entry));
  }
  std::ranges::sort(files.items(), {}, [](const Json& file) { return file["name"].text(); });
  return whole_list(files);
}

// A run sees the old file or the new, never a part.
Json put_file(Call& call) {
  const fs::path file = named_file(call), draft = file.parent_path() / ("." + new_token());
  std::ofstream stream(draft, std::ios::binary);
  const bool is_whole = call.request.read([&stream](std::string_view piece) { return !(stream << piece).fail(); });
  stream.close();
  if (!is_whole || stream.fail()) {
    remove(draft);
    if (stream.fail())
      throw Error(ErrorKind::failed, "the server cannot store the file in " + file.parent_path().string())
          .hint("its disk may be full");
    throw refusal(400, "the file did not arrive whole")
        .with("hint",
              fmt::format("send its bytes as the body, not as a form, and at most {} GB", kMaxUploadBytes >> 30));
  }
  sync_to_disk(draft);
  rename(draft, file);
  sync_to_disk(file.parent_path());
  call.audit("upload.put", call.path["name"], call.environment);
  return file_json(file);
}

Json get_file(Call& call) {
  call.response.file = existing_file(call);
  call.response.type = "application/octet-stream";
  call.response.headers["Content-Disposition"] =
      "attachment; filename*=UTF-8''" + http::percent_encode(call.path["name"].text());
  return {};
}

Json delete_file(Call& call) {
  remove(existing_file(call));
  call.audit("upload.delete", call.path["name"], call.environment);
  return {};
}

}  // namespace

Routes upload_routes() {
  using enum Access;
  constexpr std::string_view kFile = "/projects/{project}/uploads/{name}";
  return {{"GET", "/projects/{project}/uploads", view, list_files, "A project's files", kEnvironment},
          {"PUT", kFile, run, put_file, "Upload a file, or replace it", kEnvironment, Route::Work::stream},
          {"GET", kFile, run, get_file, "Download a file", kEnvironment},
          {"DELETE", kFile, run, delete_file, "Delete a file", kEnvironment}};
}

}  // namespace penstock::server
