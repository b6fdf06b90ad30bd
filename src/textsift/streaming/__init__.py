"""Work on more rows than fit in memory, on this machine or on a cluster."""
