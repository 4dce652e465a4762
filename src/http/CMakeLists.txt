find_package(CURL REQUIRED)
penstock_module(http penstock_core CURL::libcurl)
