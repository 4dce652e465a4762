penstock_module(binlog penstock_mysql penstock_changes ZLIB::ZLIB deps::zstd)
