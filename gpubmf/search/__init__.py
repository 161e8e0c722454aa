"""Our own optimizers: local search, exact search and the Boolean rank."""
