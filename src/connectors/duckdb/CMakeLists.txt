# libduckdb is not linked: it takes longer to load than a small copy takes to run, so it is opened on first use.
penstock_module(duckdb penstock_sql)
