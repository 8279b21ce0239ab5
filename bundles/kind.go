package bundles

import "slices"

// Kind says what a part is for. A loader leaves out kinds that it does not know.
type Kind string

// The kinds of part.
const (
	KindCore    Kind = "core"    // ggml, ggml-base and the compiler runtimes they need
	KindLevel   Kind = "level"   // the CPU backend for one level
	KindBackend Kind = "backend" // any other backend's module
	KindRuntime Kind = "runtime" // the vendor libraries and data that a backend needs
	KindProject Kind = "project" // the libraries and programs of a project that carries ggml
	KindDev     Kind = "dev"     // headers, link names and the CMake package

	KindBackendTarget Kind = "backend-target" // a module with the code of one GPU target
	KindRuntimeTarget Kind = "runtime-target" // a vendor's runtime with the kernels of one GPU target
)

type kindRow struct {
	kind Kind
	// ofBackend is set if it serves one backend. The others are in every bundle of their core.
	ofBackend bool
	// vendors is set if its files are a vendor's, which ship unchanged and under the vendor's terms.
	vendors bool
	// forBuilding is set if only programs that are compiled against the bundle need it.
	forBuilding bool
	// whole is set if it is in no bundle, and may stand in for a part of that kind.
	whole Kind
}

// kinds says what each kind is, in the order in which a bundle's parts are unpacked and loaded.
var kinds = []kindRow{
	{kind: KindCore},
	{kind: KindLevel},
	{kind: KindRuntime, ofBackend: true, vendors: true},
	{kind: KindBackend, ofBackend: true},
	{kind: KindProject},
	{kind: KindDev, forBuilding: true},
	{kind: KindRuntimeTarget, ofBackend: true, vendors: true, whole: KindRuntime},
	{kind: KindBackendTarget, ofBackend: true, whole: KindBackend},
}

// Order is the kind's place in a bundle, or -1 for one that is not known.
func (k Kind) Order() int {
	return slices.IndexFunc(kinds, func(row kindRow) bool { return row.kind == k })
}

func (k Kind) row() kindRow {
	if !k.IsKnown() {
		return kindRow{}
	}
	return kinds[k.Order()]
}

// IsKnown reports whether this version of the package knows the kind.
func (k Kind) IsKnown() bool { return k.Order() >= 0 }

// OfBackend reports whether such a part serves one backend, as its module and its vendor's runtime do.
func (k Kind) OfBackend() bool { return k.row().ofBackend }

// IsVendors reports whether such a part holds a vendor's files, which ship unchanged.
func (k Kind) IsVendors() bool { return k.row().vendors }

// IsForBuilding reports whether such a part is needed only to compile against the bundle.
func (k Kind) IsForBuilding() bool { return k.row().forBuilding }

// IsForOneTarget reports whether such a part is in no bundle, and stands in for another on some GPUs.
func (k Kind) IsForOneTarget() bool { return k.row().whole != "" }

// Whole returns the kind of the part that a part for one target stands in for, and otherwise the kind itself.
func (k Kind) Whole() Kind {
	if k.IsForOneTarget() {
		return k.row().whole
	}
	return k
}

// ForOneTarget reverses [Kind.Whole]. It returns "" for a kind that is not divided.
func (k Kind) ForOneTarget() Kind {
	for _, row := range kinds {
		if row.whole == k {
			return row.kind
		}
	}
	return ""
}

// TargetsOf returns the parts that stand in for one of the index's parts, each on the GPUs of one target.
func (x *Index) TargetsOf(whole Part) []Part {
	var parts []Part
	for _, part := range x.Parts {
		if part.Kind.IsForOneTarget() && part.Of == whole.ID {
			parts = append(parts, part)
		}
	}
	return parts
}

// ForTarget returns the part that stands in for whole on one GPU target, if the index has one.
func (x *Index) ForTarget(whole Part, target string) (Part, bool) {
	parts := x.TargetsOf(whole)
	if i := slices.IndexFunc(parts, func(p Part) bool { return p.Target == target }); i >= 0 {
		return parts[i], true
	}
	return Part{}, false
}
