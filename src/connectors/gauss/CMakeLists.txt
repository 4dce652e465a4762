find_package(OpenSSL REQUIRED)
penstock_module(gauss penstock_postgres OpenSSL::SSL)
