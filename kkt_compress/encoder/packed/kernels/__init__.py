"""The search for signatures. Only the process that compiles imports this."""
