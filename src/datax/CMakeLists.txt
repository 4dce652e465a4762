penstock_module(datax penstock_pipeline)
# A job is translated once.
target_compile_options(penstock_datax PRIVATE -O0)
set_target_properties(penstock_datax PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
