include(registry.cmake)

penstock_connector(mysql WITH_LOG binlog)
penstock_connector(postgres WITH_LOG pgoutput)
penstock_connector(duckdb)
penstock_connector(streamload)
penstock_connector(gauss)
penstock_connector(milvus)
penstock_connector(odbc)
penstock_connector(tablestore)

penstock_connector_registry(penstock_files penstock_file_output)
