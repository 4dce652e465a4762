#include <fmt/format.h>

#include "engine/targets.h"
#include "stream/destination.h"

namespace penstock::stream {

FileDestination::FileDestination(const Context& context, const penstock::Step& step, Table shape)
    : context_(context),
      step_(step.name),
      options_(std::get<OutputStep>(step.options)),
      shape_(std::move(shape)),
      model_(model_for(shape_, {.name = options_.file.path}, options_)) {}

// changes.csv.gz becomes changes.0001798761600000000.csv.gz, so that the names sort as the changes do.
void FileDestination::open(int64_t first_id) {
  OutputStep part = options_;
  std::string& path = part.file.path;
  const size_t extensions = std::min(path.find('.', path.rfind('/') + 2), path.size());
  path.insert(extensions, fmt::format(".{:019}", first_id));
  sink_ = open_output(part, context_.attempt.context);
  if (!sink_->lock(path)) throw Error(ErrorKind::contention, "another run is writing " + path);
  sink_->create(model_, {}, model_.name);
  binding_ = bind(shape_, sink_->describe({&model_.name, 1}).front(), options_);
  conformer_.emplace(shape_, binding_, options_);
  writer_.emplace(context_.attempt.run, *sink_, binding_, options_.batch,
                  Place{.step = step_, .shape = binding_.written});
}

void FileDestination::push(size_t /*input*/, Batch& batch) {
  in_context(step_, "", [&] {
    if (!sink_) open(batch.columns.front().get<int64_t>(0));
    const auto reject = [&] { reject_changes(context_, {.step = step_, .shape = shape_}, batch); };
    if (apply_to_good_rows(batch, [&] { conformer_->apply(batch); }, reject)) writer_->write(conformer_->written());
  });
}

void FileDestination::commit() {
  if (!sink_) return;
  in_context(step_, "", [this] {
    writer_->flush();
    writer_.reset();
    std::exchange(sink_, nullptr)->publish(model_, model_.name);
  });
}

}  // namespace penstock::stream
