package fetch

import (
	"encoding/json"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// parseIndex reads an index. Given a platform, it may return only what loading there needs: parsing the index of a
// whole matrix takes longer than loading ggml, so an excerpt is remembered under the index's hash.
func (r *Release) parseIndex(data []byte, platform matrix.Platform) (*bundles.Index, error) {
	if platform == "" || r.Store.Rehash {
		return bundles.Parse(data)
	}
	key := memo.Key("excerpt with variants", r.Digest, platform, bundles.Format)
	index := &bundles.Index{}
	if r.Store.Answers().Get(key, index) {
		return index, nil
	}
	index, err := bundles.Parse(data)
	if err == nil {
		if short := excerpt(data, index, platform); short != nil {
			r.Store.Answers().Put(key, short)
		}
	}
	return index, err
}

// excerpt works on the JSON itself, to keep the fields that only a later loader, sharing the store, knows.
func excerpt(data []byte, index *bundles.Index, platform matrix.Platform) any {
	type object = map[string]json.RawMessage
	var whole map[string]any
	var lists struct{ Bundles, Parts []object }
	if json.Unmarshal(data, &whole) != nil || json.Unmarshal(data, &lists) != nil {
		return nil
	}
	var keptBundles, keptParts []object
	for i, bundle := range lists.Bundles {
		if index.Bundles[i].Platform != platform {
			bundle = object{"platform": bundle["platform"], "backend": bundle["backend"], "variant": bundle["variant"]}
		}
		keptBundles = append(keptBundles, bundle)
	}
	for i, part := range lists.Parts {
		if index.Parts[i].Platform == platform && !index.Parts[i].Kind.IsForBuilding() {
			delete(part, "options")
			delete(part, "toolchain")
			delete(part, "components")
			keptParts = append(keptParts, part)
		}
	}
	whole["bundles"] = keptBundles
	whole["parts"] = keptParts
	return whole
}
