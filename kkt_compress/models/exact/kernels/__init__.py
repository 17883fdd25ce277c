"""The exact models' kernel code, which only the compiling process imports."""
