"""Short programs that use w2vrs, each a script of its own."""
