find_package(simdutf REQUIRED)
penstock_find_library(odbc sqlext.h)
penstock_module(odbc penstock_sql deps::odbc deps::iconv simdutf::simdutf)
