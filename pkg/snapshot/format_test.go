package snapshot

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

type secrets map[string]map[string][]byte

func (s secrets) get(name string) (map[string][]byte, error) {
	if s[name] == nil {
		return nil, ErrMissing
	}
	return s[name], nil
}

func template(text string) v1alpha1.Snapshot {
	return v1alpha1.Snapshot{ConfigGroupResource: v1alpha1.TemplateResource, Content: fmt.Appendf(nil, `{"spec":%q}`, text)}
}

func encoded(t *testing.T, s v1alpha1.Snapshot) secrets {
	t.Helper()
	parts, err := Encode("namespace", "name", s)
	if err != nil {
		t.Fatal(err)
	}
	stored := secrets{}
	for _, part := range parts {
		if !*part.Immutable || len(part.Data[dataKey]) > partBytes || stored["name"] != nil {
			t.Errorf("%s is mutable, too large, or comes after the head", part.Name)
		}
		stored[part.Name] = part.Data
	}
	return stored
}

func large() v1alpha1.Snapshot {
	noise := make([]byte, 2<<20)
	_, _ = rand.Read(noise)
	return template(base64.StdEncoding.EncodeToString(noise))
}

func TestALargeSnapshotIsSplitAndReadsBackWhole(t *testing.T) {
	want := large()
	stored := encoded(t, want)
	got, err := decode("name", stored.get)
	if err != nil || len(stored) != 3 || got.ConfigGroupResource != want.ConfigGroupResource || !bytes.Equal(got.Content, want.Content) {
		t.Errorf("%d parts read back as %d bytes of %v: %v", len(stored), len(got.Content), got.ConfigGroupResource, err)
	}
}

// These bytes are format 1 as it was first written. Every later version must read them, and give them the same name.
func TestFormatOneStillOpens(t *testing.T) {
	data, _ := base64.StdEncoding.DecodeString("H4sIAAAAAAACAzXKQQrAIAwF0btkXT2AtxH9SEGToBEK4t1rF10O8xaVLlMpUMxZ2IuCXapzGLprkWNBA5u/hS7qGDJ7wq8NTWs0jPPSl2wUFg1FOsTwGO39AqsHOaJiAAAA")
	digest, _ := hex.DecodeString("9a20a7daaf3cdd36e2b03ba5d5772f6729b139d8c0b96324174de8ad05b10afa")
	got, err := decode("name", secrets{"name": {"format": []byte("1"), "parts": []byte("1"), "sha256": digest, "data": data}}.get)
	if err != nil || got.Resource != "addontemplates" || string(got.Content) != `{"spec":"text"}` {
		t.Errorf("got %v %s, %v", got.ConfigGroupResource, got.Content, err)
	}
	if name := (Store{Key: []byte("key")}).Name(got); name != "aae28c7d6e87313ffcbf0800c0daa6576d37c502" || !IsName(name) {
		t.Errorf("its name is %s", name)
	}
}

func TestADamagedSnapshotIsRefused(t *testing.T) {
	whole := large()
	for name, test := range map[string]struct {
		damage func(secrets)
		want   error
	}{
		"a missing part":  {func(s secrets) { delete(s, "name-1") }, ErrMissing},
		"a flipped bit":   {func(s secrets) { s["name-1"][dataKey][100] ^= 1 }, ErrCorrupt},
		"swapped parts":   {func(s secrets) { s["name-1"], s["name-2"] = s["name-2"], s["name-1"] }, ErrCorrupt},
		"another digest":  {func(s secrets) { s["name"][digestKey][0] ^= 1 }, ErrCorrupt},
		"endless parts":   {func(s secrets) { s["name"][partsKey] = []byte("1000000") }, ErrCorrupt},
		"an empty Secret": {func(s secrets) { s["name"] = map[string][]byte{} }, ErrCorrupt},
		"a newer format":  {func(s secrets) { s["name"][formatKey] = []byte("2") }, ErrNewerFormat},
	} {
		t.Run(name, func(t *testing.T) {
			stored := encoded(t, whole)
			test.damage(stored)
			if _, err := decode("name", stored.get); !errors.Is(err, test.want) {
				t.Errorf("got %v, want %v", err, test.want)
			}
		})
	}
}

func TestAConfigPastTheLimitIsRefused(t *testing.T) {
	if _, err := Encode("namespace", "name", template(strings.Repeat("a", MaxBytes))); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
