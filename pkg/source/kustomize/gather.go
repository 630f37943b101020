// Package kustomize builds a kustomization that is not trusted: from the files that it names in one file system, in a
// process of its own that has no network, no programs to call, and limits on memory and time.
package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/wheelwright-ocm/wheelwright/pkg/manifest"
)

// Limits of what one kustomization reads, with its bases.
const (
	MaxFiles      = 5000
	MaxInputBytes = 32 << 20
)

// IsFile says that a file of this name makes its directory a kustomization.
func IsFile(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// FileIn returns the path of a directory's kustomization file, or nothing.
func FileIn(fsys fs.FS, dir string) (file string, err error) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		switch _, err := fs.Stat(fsys, path.Join(dir, name)); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return "", err
		case file != "":
			return "", fmt.Errorf("%s: has both %s and %s: remove one", dir, path.Base(file), name)
		default:
			file = path.Join(dir, name)
		}
	}
	return file, nil
}

// Input is a kustomization with all that it reads.
type Input struct {
	// File is the kustomization file's path.
	File string
	// Files are by path. They include File, and those of its bases and components.
	Files map[string][]byte
	// Component says that it is only for another to use.
	Component bool

	size int
}

// Gather reads a kustomization file, and what that names. An error names the file and the cause.
func Gather(fsys fs.FS, file string) (*Input, error) {
	input := &Input{File: file, Files: map[string][]byte{}}
	return input, input.addKustomization(fsys, file)
}

func (in *Input) addKustomization(fsys fs.FS, file string) error {
	if in.Files[file] != nil {
		return nil
	}
	if err := in.addFile(fsys, file, true); err != nil {
		return err
	}
	var k types.Kustomization
	if err := k.Unmarshal(in.Files[file]); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if field := unsupported(&k); field != "" {
		return fmt.Errorf("%s: %s: the hub runs neither plugins nor Helm in a kustomization: use Kustomize's own fields, or an AddOnChart", file, field)
	}
	in.Component = in.Component || file == in.File && k.Kind == types.ComponentKind
	documents, data := references(&k)
	for i, reference := range slices.Concat(documents, data) {
		if err := in.follow(fsys, file, reference, i < len(documents)); err != nil {
			return err
		}
	}
	return nil
}

func unsupported(k *types.Kustomization) string {
	for _, field := range []struct {
		name string
		uses int
	}{
		{"generators", len(k.Generators)}, {"transformers", len(k.Transformers)}, {"validators", len(k.Validators)},
		{"helmCharts", len(k.HelmCharts)}, {"helmChartInflationGenerator", len(k.HelmChartInflationGenerator)},
	} {
		if field.uses > 0 {
			return field.name
		}
	}
	return ""
}

// references lists the paths in a kustomization: those of directories and of YAML, and those whose bytes a generator takes.
func references(k *types.Kustomization) (documents, data []string) {
	documents = slices.Concat(k.Resources, k.Bases, k.Components, k.Crds, k.Configurations, []string{k.OpenAPI["path"]}) //nolint:staticcheck // Kustomize still reads it.
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) {                                                  //nolint:staticcheck // As above.
		documents = append(documents, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // As above.
		if inline := strings.ContainsAny(string(patch), "\n{"); !inline {
			documents = append(documents, string(patch))
		}
	}
	for _, replacement := range k.Replacements {
		documents = append(documents, replacement.Path)
	}
	add := func(sources types.KvPairSources) {
		data = append(append(data, sources.EnvSource), sources.EnvSources...)
		for _, source := range sources.FileSources {
			data = append(data, source[strings.Index(source, "=")+1:])
		}
	}
	for _, generator := range k.ConfigMapGenerator {
		add(generator.KvPairSources)
	}
	for _, generator := range k.SecretGenerator {
		add(generator.KvPairSources)
	}
	return documents, data
}

func (in *Input) follow(fsys fs.FS, from, reference string, document bool) error {
	first, _, _ := strings.Cut(reference, "/")
	target := path.Join(path.Dir(from), reference)
	switch {
	case reference == "":
		return nil
	case strings.ContainsAny(first, ":@") || strings.EqualFold(first, "github.com"):
		// The URL may hold a token.
		return fmt.Errorf("%s: names a remote base or file, which the hub does not fetch: copy that into the repository", from)
	case path.IsAbs(reference) || !fs.ValidPath(target):
		return fmt.Errorf("%s: %q leaves the checkout", from, reference)
	}
	info, err := fs.Stat(fsys, target)
	if err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	if !info.IsDir() {
		if IsFile(target) {
			return fmt.Errorf("%s: %q is a kustomization file: name its directory", from, reference)
		}
		return in.addFile(fsys, target, document)
	}
	file, err := FileIn(fsys, target)
	if err != nil {
		return err
	}
	if file == "" {
		return fmt.Errorf("%s: the directory %q has no kustomization.yaml", from, reference)
	}
	return in.addKustomization(fsys, file)
}

func (in *Input) addFile(fsys fs.FS, file string, document bool) error {
	if in.Files[file] != nil {
		return nil
	}
	info, err := fs.Stat(fsys, file)
	if err != nil {
		return err
	}
	if in.size += int(info.Size()); in.size > MaxInputBytes || len(in.Files) == MaxFiles {
		return fmt.Errorf("%s: reads more than the limit of %d files or %d MiB", in.File, MaxFiles, MaxInputBytes>>20)
	}
	content, err := fs.ReadFile(fsys, file)
	if err == nil && document {
		if content, err = manifest.Text(file, bytes.NewReader(content)); err == nil {
			err = manifest.CheckSyntax(file, content)
		}
	}
	in.Files[file] = content
	return err
}
