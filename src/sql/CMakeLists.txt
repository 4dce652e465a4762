penstock_module(sql penstock_core)
