"""One module for each suite. Peers are imported inside the jobs that use them."""
