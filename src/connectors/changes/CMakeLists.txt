penstock_module(changes penstock_sql)
