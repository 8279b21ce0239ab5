package loader

// Prove computes a checked product on the device, in this process.
func Prove(d Device) error { return d.handle.Prove() }
