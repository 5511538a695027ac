package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
)

func inJSON(data []byte, _ Own) []Place { return jsonString(data, "version") }

// inPackageLock finds the root package twice, or a workspace's once.
func inPackageLock(data []byte, own Own) []Place {
	entry := jsonString(data, "packages", own.Folder, "version")
	if own.Folder != "" && entry != nil {
		return entry
	}
	if len(own.Names) > 0 && own.Folder != "" {
		return nil
	}
	return append(jsonString(data, "version"), jsonString(data, "packages", "", "version")...)
}

// jsonString finds the string that some keys lead to.
func jsonString(data []byte, keys ...string) []Place {
	start, end := 0, len(data)
	for _, key := range keys {
		from, to := member(data[start:end], key)
		start, end = start+from, start+to
	}
	if end == start || data[start] != '"' {
		return nil
	}
	return []Place{{Start: start + 1, End: end - 1}}
}

func member(object []byte, name string) (start, end int) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return 0, 0
	}
	for decoder.More() {
		var value json.RawMessage
		key, err := decoder.Token()
		if cmp.Or(err, decoder.Decode(&value)) != nil {
			break
		}
		if key == name {
			end := int(decoder.InputOffset())
			return end - len(value), end
		}
	}
	return 0, 0
}
