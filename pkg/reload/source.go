// Package reload decides when a change to a ConfigMap or a Secret restarts a workload.
package reload

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The kinds of source.
const (
	ConfigMap = "ConfigMap"
	Secret    = "Secret"
)

// SourceKinds lists the kinds of source.
var SourceKinds = []string{ConfigMap, Secret}

// Source is a ConfigMap or a Secret in a workload's namespace, as "Kind/name".
type Source string

// SourceOf names a source.
func SourceOf(kind, name string) Source { return Source(kind + "/" + name) }

// Split returns the kind and the name.
func (s Source) Split() (kind, name string) {
	kind, name, _ = strings.Cut(string(s), "/")
	return kind, name
}

// Content is all that a decision needs of a source that exists.
type Content struct {
	Digest string
	// Match is for workloads that search, and Ignore overrides everything.
	Match, Ignore bool
}

// Key makes digests that confirm no guess to someone who lacks it.
type Key []byte

func (k Key) sum(parts ...[]byte) string {
	mac := hmac.New(sha256.New, k)
	for _, part := range parts {
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write(part)
	}
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

// id tells a record that was made with another key.
func (k Key) id() string { return k.sum()[:8] }

// Content digests a source's data. Its place is part of the digest, so equal values in two sources do not show.
func (k Key) Content(namespace string, source Source, annotations map[string]string, data map[string][]byte) Content {
	parts := [][]byte{[]byte(namespace), []byte(source)}
	for _, name := range slices.Sorted(maps.Keys(data)) {
		parts = append(parts, []byte(name), data[name])
	}
	return Content{Digest: k.sum(parts...), Match: annotations[matchAnnotation] == "true", Ignore: annotations[ignoreAnnotation] == "true"}
}

// DataOf returns the values of a source's manifest as a pod would get them.
func DataOf(obj *unstructured.Unstructured) map[string][]byte {
	data := map[string][]byte{}
	for _, field := range []string{"data", "binaryData", "stringData"} {
		values, _ := obj.Object[field].(map[string]any)
		for name, value := range values {
			text, _ := value.(string)
			data[name] = []byte(text)
			if field == "binaryData" || field == "data" && obj.GetKind() == Secret {
				// The API server refuses what does not decode, so no pod ever gets it.
				data[name], _ = base64.StdEncoding.DecodeString(text)
			}
		}
	}
	return data
}

// For derives the key of one cluster.
func (k Key) For(cluster string) Key {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(cluster))
	return mac.Sum(nil)
}
