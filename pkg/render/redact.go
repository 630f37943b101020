package render

import (
	"encoding/base64"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Masking shorter values would garble messages, and give the value away by the gaps.
const shortestRedacted = 6

// Redact masks the values of the Secrets among the objects, which other objects may have been given too.
func Redact(message string, objects []*unstructured.Unstructured) string {
	for _, obj := range objects {
		if obj.GroupVersionKind().GroupKind() != secretKind {
			continue
		}
		for _, field := range []string{"data", "stringData"} {
			values, _, _ := unstructured.NestedStringMap(obj.Object, field)
			for _, value := range values {
				decoded, _ := base64.StdEncoding.DecodeString(value)
				for _, plain := range []string{value, string(decoded)} {
					if quoted := strconv.Quote(plain); len(plain) >= shortestRedacted {
						message = strings.NewReplacer(plain, "***", quoted[1:len(quoted)-1], "***").Replace(message)
					}
				}
			}
		}
	}
	return message
}
