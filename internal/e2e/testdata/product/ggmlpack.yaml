name: product
source: .
platforms: [linux-x64, win-x64]
backends: [cpu, acme]
levels: x64
project:
  libraries: product
  programs: product-cli
  headers: "*.h"
  switches: {acme: PRODUCT_ACME}
