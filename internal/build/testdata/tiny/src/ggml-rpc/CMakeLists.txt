add_module(ggml-rpc first.c second.c)
