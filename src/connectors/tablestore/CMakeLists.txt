find_package(OpenSSL REQUIRED)
penstock_module(tablestore penstock_services penstock_http OpenSSL::Crypto)
