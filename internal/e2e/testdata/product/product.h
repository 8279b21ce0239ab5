// Computes with the CPU backend that is registered, and describes the result.
const char *product_report(void);
