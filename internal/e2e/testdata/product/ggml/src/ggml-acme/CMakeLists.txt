ggml_add_backend_library(ggml-acme acme.c)
