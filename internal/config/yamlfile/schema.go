package yamlfile

import (
	"bytes"
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
)

// Describer is a type that adds keywords to its JSON Schema, such as "examples" or "pattern".
type Describer interface{ Schema() map[string]any }

// Schema returns the JSON Schema of the files that fill a struct like sample. It has the keys as they are documented;
// reading accepts more spellings.
func Schema(title string, sample any) []byte {
	schema := schemaOf(reflect.TypeOf(sample), key{})
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = title
	schema["type"] = []string{"object", "null"}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	// Maps of plain values always encode.
	_ = encoder.Encode(schema)
	return text.Bytes()
}

func schemaOf(t reflect.Type, k key) map[string]any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	sample := reflect.New(t).Interface()
	_, readsText := sample.(encoding.TextUnmarshaler)
	// An editor takes 12.10 for a number and OFF for a boolean.
	schema := map[string]any{"type": []string{"string", "number", "boolean"}}
	switch {
	case readsText:
	case t.Kind() == reflect.Struct:
		schema = structSchema(t)
	case t.Kind() == reflect.Map:
		schema = map[string]any{"type": "object", "additionalProperties": schemaOf(t.Elem(), k)}
		if names, ok := reflect.New(t.Key()).Interface().(Describer); ok {
			schema["propertyNames"] = names.Schema()
		}
	case t.Kind() == reflect.Slice:
		schema = oneOrMany(schemaOf(t.Elem(), k))
	case len(k.enum) > 0:
		schema = map[string]any{"enum": k.enum}
	case t.Kind() == reflect.Bool:
		schema["type"] = "boolean"
	case k.newest > 0:
		schema = map[string]any{"type": "integer", "minimum": 1, "maximum": k.newest}
	case t.Kind() != reflect.String:
		schema["type"] = "integer"
	}
	if describer, ok := sample.(Describer); ok {
		maps.Copy(schema, describer.Schema())
	}
	if _, readsList := sample.(Lister); readsList {
		return oneOrMany(schema)
	}
	return schema
}

func oneOrMany(item map[string]any) map[string]any {
	return map[string]any{"anyOf": []any{item, map[string]any{"type": "array", "items": item}}}
}

func structSchema(t reflect.Type) map[string]any {
	properties := map[string]any{}
	schema := map[string]any{
		"type": "object", "properties": properties, "additionalProperties": false,
		"patternProperties": map[string]any{`^(x-|\$schema$)`: true},
	}
	var required []string
	for _, k := range keysOf(t) {
		property := schemaOf(t.FieldByIndex(k.index).Type, k)
		if k.doc != "" {
			property["description"] = k.doc
		}
		properties[k.name] = property
		if k.required {
			required = append(required, k.name)
			schema["required"] = required
		}
	}
	return schema
}
