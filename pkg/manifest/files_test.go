package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPathsAreReadAsKubectlReadsThem(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"d/b.yaml", "d/a.json", "d/C.YML", "d/notes.txt", "d/sub/e.yml", "bare/sub/f.yaml"} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(secondJSON), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("d/sub", "link"); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"d":                          "d/C.YML d/a.json d/b.yaml",
		"-R d/":                      "d/C.YML d/a.json d/b.yaml d/sub/e.yml",
		"d/notes.txt - link":         "d/notes.txt standard input link/e.yml",
		"d/b.yaml ./d/b.yaml d/*.j*": "d/b.yaml d/a.json",
		"bare":                       "bare has no file that ends in .json, .yaml, .yml (-R looks in its subdirectories too)",
		"d none.yaml":                "none.yaml does not exist",
		"https://example.com/a.yaml": "-f takes no URL: download the file, or pipe it to -f -",
	} {
		paths, recursive := strings.CutPrefix(args, "-R ")
		documents, err := ReadPaths(strings.Fields(paths), recursive, strings.NewReader(second))
		var got []string
		for _, document := range documents {
			got = append(got, document.Source)
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q", args, got)
		}
	}
}
