"""What we know of LLVM and its tools, for the reader and the runner alike."""
