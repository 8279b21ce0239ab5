package vendors

import "regexp"

var hostSymbols = regexp.MustCompile(`^(` +
	// Drivers have no symbol versions.
	`(cu|vk|cl|ze[lst]?|nvml|gl|egl)[A-Z].*|` +
	// The program that loads an extension provides its own interface.
	`_?Py.*|(napi|node|uv|JNI|lua|luaL|rb|Rf|R|zend|Tcl)_.*|_ZN(2v8|4node).*|` +
	// A file that was linked without libm, libpthread or the C++ runtime gets them from the process.
	`_[_A-Y].*|_Z(T[ISVT])?(NK?)?(S[a-z]|[0-9]+__(gnu_cxx|cxxabiv1)).*|_Z(n[wa]|d[la]|TI[a-zP]).*|` +
	`(pthread|sem|shm|clock|timer|sched|aio|posix|mq)_.*|dl(open|close|sym|vsym|error|addr1?|info|_iterate_phdr)|fe[a-z]+(except|round|env)|` +
	`c?(a?(sin|cos|tan)h?|atan2|sincos|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|cbrt|hypot|erfc?|[lt]gamma|f?abs|floor|ceil|trunc|l?l?round|` +
	`l?l?rint|nearbyint|fmod|modf|remainder|remquo|fm(a|ax|in)|fdim|frexp|ldexp|scalbl?n|ilogb|nextafter|copysign|nan)[fl]?|` +
	`mem(cpy|move|set|cmp|chr|align)|str(n?(len|cmp|cpy|cat|dup|casecmp)|r?chr|str|to[a-z]+|error)|(m|c|re)alloc|free|abort|exit|getenv|v?(f|s|sn)?printf` +
	`)$`)

// HostSymbol reports whether a symbol without a version is one that the host may provide.
func HostSymbol(name string) bool { return hostSymbols.MatchString(name) }

// interpreters load extensions, which import them by name.
var interpreters = patterns(`python3*.dll libpython3*.so* libpython3*.dylib node.exe libnode.* jvm.dll libjvm.*`)

// IsInterpreter reports whether an import names the program that loads the importer as an extension.
func IsInterpreter(name string) bool { return interpreters.Match(name) }
