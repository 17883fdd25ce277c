"""The kernels for base64 and hex. Only the process that compiles imports these."""
