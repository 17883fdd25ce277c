"""The kernel that takes deflate apart and puts it together. Only the process that compiles imports this."""
