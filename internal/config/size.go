package config

// ParseSize reads a size as the configuration spells it: 250MB, 200MiB or a number of bytes.
func ParseSize(text string) (int64, error) {
	var size byteSize
	err := size.UnmarshalText([]byte(text))
	return int64(size), err
}
