package git

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/wheelwright-ocm/wheelwright/test/gittest"
)

var badAddresses = []string{
	"file:///srv/repo", "file:/srv/repo", "/srv/repo", "./repo", "ftp://h/r", "https:///r", "https://h", "https://h/a/../b", "https://h/a/%2e%2e/b",
	"https://u:hunter2@h/r", "u:hunter2@h:r", "https://h/r?token=hunter2", "https://h/r#x", "h:-x", "ssh://h/r%0a", " https://h/r", "https://h/r ",
}

func TestBadAddressesAreRefusedUnquoted(t *testing.T) {
	for _, text := range badAddresses {
		if _, err := ParseAddress(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestTheURLsOfOneRepositoryHaveOneIdentity(t *testing.T) {
	var seen []string
	for _, urls := range [][]string{
		{"https://github.com/o/repo1", "https://GitHub.com/O/Repo1.git/", "git@github.com:o/repo1.git", "ssh://git@ssh.github.com:443/o/repo1", "git://github.com/o/repo1"},
		{"https://github.com/o/repo1-suffix"},
		{"https://github.com/o/repo1/more"},
		{"https://github.com.example/o/repo1"},
		{
			"https://org@dev.azure.com/org/My%20Project/_git/repo", "https://dev.azure.com/org/My Project/_git/repo", "git@ssh.dev.azure.com:v3/org/My%20Project/repo",
			"https://org.visualstudio.com/DefaultCollection/My%20Project/_git/repo", "org@vs-ssh.visualstudio.com:v3/org/My Project/repo",
		},
		{"https://dev.azure.com/org/_git/repo", "https://dev.azure.com/org/repo/_git/repo"},
	} {
		identity := must(ParseAddress(urls[0])).Identity()
		if slices.Contains(seen, identity) {
			t.Errorf("%s has the identity of another repository", urls[0])
		}
		seen = append(seen, identity)
		for _, url := range urls {
			if got := must(ParseAddress(url)).Identity(); got != identity {
				t.Errorf("%s is %s, want %s", url, got, identity)
			}
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	for _, text := range append(badAddresses, "git@ssh.dev.azure.com:v3/o/p/r", "https://o.visualstudio.com/_git", "ssh://git@[::1]:22/r") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if address, err := ParseAddress(text); err == nil {
			if _, hasPassword := address.url.User.Password(); hasPassword || address.url.Scheme == "file" || !strings.Contains(address.Identity(), "/") {
				t.Errorf("%q is taken as %+v", text, address)
			}
		}
	})
}

func keyLine(t testing.TB) string {
	key, _, err := gittest.NewKey()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimPrefix(knownhosts.Line([]string{"x"}, key.PublicKey()), "x")
}

func TestKnownHostsMatchAsOpenSSHDoes(t *testing.T) {
	key := keyLine(t)
	for patterns, want := range map[string][2]bool{
		"other,Git.Example":                           {true, false},
		"[git.example]:2222":                          {false, true},
		"*.example":                                   {true, false},
		"*.example,!git.*":                            {false, false},
		"git.example.org":                             {false, false},
		knownhosts.HashHostname("git.example"):        {true, false},
		knownhosts.HashHostname("[git.example]:2222"): {false, true},
	} {
		for i, host := range []string{"git.example:22", "git.example:2222"} {
			if _, err := parseHostKeys("# a comment\r\n\r\n"+patterns+key+"\r\n", host); (err == nil) != want[i] {
				t.Errorf("%s for %s: %v", patterns, host, err)
			}
		}
	}
}

func FuzzParseHostKeys(f *testing.F) {
	for _, start := range []string{"h", "@revoked h", "@cert-authority *", "|1|x|y", "[h]:1,!\\"} {
		f.Add(start + keyLine(f))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if keys, err := parseHostKeys(text, "h:22"); err == nil && len(keys.trusted)+len(keys.authorities) == 0 {
			t.Error("there is neither a key nor an error")
		}
	})
}

// deltaPack has one delta, which says that its result has this size.
func deltaPack(result uint64) []byte {
	delta := binary.AppendUvarint([]byte{1}, result)
	pack := bytes.NewBufferString("PACK\x00\x00\x00\x02\x00\x00\x00\x01")
	pack.WriteByte(7<<4 | byte(len(delta)))
	pack.Write(make([]byte, 20))
	zipper := zlib.NewWriter(pack)
	must(zipper.Write(delta))
	must(0, zipper.Close())
	return pack.Bytes()
}

func TestAPackIsMeasuredBeforeItIsUnpacked(t *testing.T) {
	_, err := unpack(deltaPack(1 << 40))
	fails(t, err, "unpacks to is over the limit")
	_, err = unpack([]byte("PACK\x00\x00\x00\x02\xff\xff\xff\xff"))
	fails(t, err, "over the limit of 100000 objects")
	_, err = unpack(deltaPack(1))
	fails(t, err, "damaged")
}

func FuzzUnpack(f *testing.F) {
	f.Add(deltaPack(1))
	f.Add(deltaPack(1 << 40))
	f.Fuzz(func(t *testing.T, pack []byte) {
		objects, _ := unpack(pack)
		var size int64
		for _, object := range objects.Objects {
			size += object.Size()
		}
		if size > MaxUnpackedBytes {
			t.Errorf("it unpacks to %d bytes", size)
		}
	})
}
