# Writes OUTPUT, a source file that holds the files of the folders EDITOR and EXAMPLES.
file(GLOB_RECURSE editor RELATIVE ${EDITOR} ${EDITOR}/*)
list(TRANSFORM editor PREPEND editor/)
set(count 0)
foreach(name ${editor} examples/products.csv examples/stock_report.yaml)
  string(REGEX REPLACE "^editor" ${EDITOR} file ${name})
  string(REGEX REPLACE "^examples" ${EXAMPLES} file ${file})
  file(SHA256 ${file} digest)
  file(SIZE ${file} size)
  math(EXPR count "${count} + 1")
  # The digest makes the text change with the file.
  string(APPEND arrays "const unsigned char kFile${count}[] = {  // ${digest}\n#embed \"${file}\" suffix(,)\n0};\n")
  string(APPEND entries "{\"${name}\", {reinterpret_cast<const char*>(kFile${count}), ${size}}},\n")
endforeach()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "server/api/embedded.h"
@arrays@
const std::map<std::string_view, std::string_view>& penstock::server::embedded_files() {
  static const std::map<std::string_view, std::string_view> kFiles = {@entries@};
  return kFiles;
}
]])
