find_package(OpenSSL REQUIRED)
penstock_find_library(mariadb mariadb_com.h mariadb)
penstock_module(mysql penstock_sql penstock_services penstock_changes deps::mariadb OpenSSL::SSL)
