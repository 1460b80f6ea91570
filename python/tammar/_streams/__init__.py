"""DataStream and its kin: the queries that users build by calling methods."""
