find_package(yaml-cpp REQUIRED)
penstock_module(pipeline penstock_sql yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json)
