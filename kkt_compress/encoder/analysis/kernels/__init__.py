"""The measurements behind the analysis. Only the process that compiles imports these."""
