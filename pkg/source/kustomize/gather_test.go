package kustomize

import (
	"io/fs"
	"testing"
	"testing/fstest"
)

func FuzzGather(f *testing.F) {
	for _, text := range []string{
		"resources: [x, ../base]", "resources: [., ..]", "bases: [../../x]", "components: ['a@b:c']", "openapi: {path: /x}",
		"configMapGenerator: [{files: ['=', 'k=x'], env: x}]", "patchesStrategicMerge: [x, '{}']", "&a [*a]",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		fsys := fstest.MapFS{"k/kustomization.yaml": {Data: []byte(text)}, "k/x": {Data: []byte("a: b")}, "base/Kustomization": {Data: []byte("resources: [../k]")}}
		input, err := Gather(fsys, "k/kustomization.yaml")
		for name := range input.Files {
			if err == nil && (!fs.ValidPath(name) || fsys[name] == nil) {
				t.Errorf("it reads %q", name)
			}
		}
	})
}
