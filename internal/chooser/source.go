package chooser

import "embed"

// Layer holds the folder layer.
//
//go:embed layer
var Layer embed.FS

// Header is the API's header in [Layer].
const Header = "layer/ggmlpack.h"
