package helm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// shortestTraced is the length below which a value could be found in an object by chance.
const shortestTraced = 5

// Generated holds what a chart drew for one cluster, by "FUNCTION:ARGUMENTS N FILE" for the file's nth such call. It is secret.
type Generated map[string]draw

type draw struct {
	Value json.RawMessage `json:"value"`
	// Issuer identifies the authority that signed it, if one is known to have.
	Issuer string `json:"issuer,omitempty"`
	// Places are the fields in which it turned up.
	Places []string `json:"places,omitempty"`
}

// certificate is Sprig's.
type certificate struct{ Cert, Key string }

func (d draw) certificate() (c certificate, is bool) {
	err := json.Unmarshal(d.Value, &c)
	return c, err == nil && c.Cert != ""
}

func (d draw) texts() []string {
	if c, is := d.certificate(); is {
		return []string{strings.TrimSpace(c.Cert), strings.TrimSpace(c.Key)}
	}
	var text string
	if json.Unmarshal(d.Value, &text) != nil || len(strings.TrimSpace(text)) < shortestTraced {
		return nil
	}
	return []string{strings.TrimSpace(text)}
}

func anyCertificate(certificate) bool { return true }

func dueForRenewal(c certificate) bool {
	block, _ := pem.Decode([]byte(c.Cert))
	if block == nil {
		return false
	}
	parsed, err := x509.ParseCertificate(block.Bytes)
	return err == nil && time.Until(parsed.NotAfter) < parsed.NotAfter.Sub(parsed.NotBefore)/3
}

func (g Generated) withoutCertificates(drop func(certificate) bool) Generated {
	rest := maps.Clone(g)
	maps.DeleteFunc(rest, func(_ string, d draw) bool {
		c, is := d.certificate()
		return is && drop(c)
	})
	return rest
}

// site is where a generated text is in an object.
type site struct {
	key, text string
	object    *unstructured.Unstructured
	path      string
	// before and after surround the text in the field.
	before, after string
}

// eachString visits the strings in a value, and what those in base64 decode to, by their paths.
func eachString(value any, path string, visit func(path, text string)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			eachString(value[key], path+"."+key, visit)
		}
	case []any:
		for i, item := range value {
			eachString(item, fmt.Sprintf("%s[%d]", path, i), visit)
		}
	case string:
		if rest, plain := strings.CutPrefix(path, ".stringData."); plain {
			path = ".data." + rest + "~"
		}
		visit(path, value)
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && len(decoded) >= shortestTraced {
			eachString(string(decoded), path+"~", visit)
		}
	}
}

// locate finds the generated values in the objects, and notes their places.
func (o *Output) locate() (sites []site) {
	var wanted []site
	for _, key := range slices.Sorted(maps.Keys(o.Generated)) {
		for _, text := range o.Generated[key].texts() {
			wanted = append(wanted, site{key: key, text: text})
		}
	}
	objects := slices.Clone(o.Objects)
	for _, h := range o.Hooks {
		objects = append(objects, h.Object)
	}
	for _, obj := range objects {
		eachString(obj.Object, "", func(path, field string) {
			for _, s := range wanted {
				if before, after, found := strings.Cut(field, s.text); found {
					sites = append(sites, site{s.key, s.text, obj, path, before, after})
					d := o.Generated[s.key]
					d.Places = append(d.Places, fingerprint([]any{placeOf(obj), path, wordBefore(before)}))
					o.Generated[s.key] = d
				}
			}
		})
	}
	return sites
}

// wordBefore tells apart the values in one field, as in a file of settings.
func wordBefore(text string) string {
	text = strings.TrimRight(text, ` "':=`)
	return text[strings.LastIndexAny(text, " \n\"'")+1:]
}

// keepInPlace is for a chart whose calls have moved, within a file or to another: each field keeps the value that it had,
// and no new one is given another's. It returns nil if that holds already.
func (g Generated) keepInPlace(known Generated) Generated {
	signature := func(key string) string { return key[:strings.Index(key, " ")+1] }
	byPlace := map[string]draw{}
	for _, key := range slices.Sorted(maps.Keys(known)) {
		for _, place := range known[key].Places {
			byPlace[signature(key)+place] = known[key]
		}
	}
	corrected, moved := maps.Clone(g), map[string]bool{}
	var unplaced []string
	for key, d := range g {
		i := slices.IndexFunc(d.Places, func(place string) bool { return byPlace[signature(key)+place].Value != nil })
		if i < 0 {
			unplaced = append(unplaced, key)
			continue
		}
		had := byPlace[signature(key)+d.Places[i]]
		if reissued := known[key].Value != nil && !bytes.Equal(known[key].Value, d.Value); !reissued && !bytes.Equal(had.Value, d.Value) {
			corrected[key], moved[string(had.Value)] = had, true
		}
	}
	if len(moved) == 0 {
		return nil
	}
	for _, key := range unplaced {
		if moved[string(g[key].Value)] {
			delete(corrected, key)
		}
	}
	return corrected
}

// recoverFrom is for objects that somebody else rendered first: it takes the values that the cluster has in their
// places. It returns nil if there are none.
func (g Generated) recoverFrom(ctx context.Context, sites []site, namespace string, lookup Lookup) (Generated, error) {
	var recovered Generated
	live := map[*unstructured.Unstructured]map[string]string{}
	for _, s := range sites {
		if live[s.object] == nil {
			found, err := lookup(ctx, s.object.GetAPIVersion(), s.object.GetKind(), cmp.Or(s.object.GetNamespace(), namespace), s.object.GetName())
			if err != nil {
				return nil, fmt.Errorf("%w: reading %s: %w", ErrInterrupted, placeOf(s.object), err)
			}
			live[s.object] = map[string]string{}
			eachString(found, "", func(path, text string) { live[s.object][path] = text })
		}
		text, begins := strings.CutPrefix(live[s.object][s.path], s.before)
		text, ends := strings.CutSuffix(text, s.after)
		if !begins || !ends || text == "" || text == s.text {
			continue
		}
		if recovered == nil {
			recovered = maps.Clone(g)
		}
		recovered[s.key] = draw{Value: bytes.Replace(recovered[s.key].Value, inJSON(s.text), inJSON(text), 1)}
	}
	return recovered, nil
}

// inJSON is a text as it stands within a JSON string.
func inJSON(text string) []byte {
	// A string always encodes.
	quoted, _ := json.Marshal(text)
	return quoted[1 : len(quoted)-1]
}
