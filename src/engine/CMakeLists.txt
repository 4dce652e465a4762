find_package(OpenSSL REQUIRED)
penstock_module(engine penstock_pipeline penstock_connectors penstock_transforms nlohmann_json::nlohmann_json
                OpenSSL::Crypto)
