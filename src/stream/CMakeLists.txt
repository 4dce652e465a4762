
penstock_find_library(rocksdb rocksdb/db.h)
penstock_module(stream penstock_engine deps::rocksdb )
