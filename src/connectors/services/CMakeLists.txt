penstock_find_library(sqlite3 sqlite3.h)
penstock_module(services penstock_core deps::sqlite3)
