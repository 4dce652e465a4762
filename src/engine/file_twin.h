#pragma once

#include "core/temp_folder.h"
#include "engine/engine.h"

namespace penstock {

// An input that gives the values of a file as an output with these options spelled them.
InputStep reading_back(const FileOutputOptions& file);

// What a file output would write now, in a temporary file. Comparing the two through one reader needs no knowledge of
// how a format, an encoding or a date format changes a value.
class FileTwin {
 public:
  FileTwin(const Pipeline& pipeline, const Step& output, const RunOptions& options);

  // Copies the twin to the output's own file, so verifying it compares the two.
  [[nodiscard]] const Pipeline& comparison() const { return comparison_; }

 private:
  TempFolder folder_;
  Pipeline comparison_;
};

}  // namespace penstock
