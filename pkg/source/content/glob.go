package content

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

var errLeaves = errors.New("leaves the checkout")

// inside returns a path as a file system takes it. A leading slash stands for the repository's root.
func inside(name string) (string, error) {
	if name = path.Clean(strings.TrimLeft(name, "/")); !fs.ValidPath(name) {
		return "", errLeaves
	}
	return name, nil
}

// match returns what a path stands for. Unlike fs.Glob, and like a shell, it passes over hidden names unless it is told.
func (r *reader) match(pattern string) (matches []string, literal bool, err error) {
	if pattern, err = inside(pattern); err != nil {
		return nil, false, err
	}
	if _, err := fs.Stat(r.fsys, pattern); !errors.Is(err, fs.ErrNotExist) {
		return []string{pattern}, true, nil
	}
	if strings.Contains(pattern, "**") {
		return nil, false, errors.New("has **, which is not supported: a directory is read with all that is below it")
	}
	matches = []string{"."}
	for part := range strings.SplitSeq(pattern, "/") {
		if matches, err = r.matchIn(matches, part); err != nil {
			return nil, false, fmt.Errorf("cannot be matched: %w", err)
		}
	}
	if len(matches) == 0 {
		return nil, false, errors.New("matches nothing in the commit")
	}
	return matches, false, nil
}

func (r *reader) matchIn(dirs []string, part string) (matches []string, err error) {
	for _, dir := range dirs {
		info, err := fs.Stat(r.fsys, dir)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			continue
		}
		entries, err := fs.ReadDir(r.fsys, dir)
		if err := errors.Join(err, r.count(len(entries))); err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if matched, err := path.Match(part, entry.Name()); err != nil {
				return nil, err
			} else if matched && (hidden(part) || !hidden(entry.Name())) {
				matches = append(matches, path.Join(dir, entry.Name()))
			}
		}
	}
	return matches, nil
}
