penstock_find_library(pq libpq-fe.h)
penstock_module(postgres penstock_sql deps::pq)
