package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/resource"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// ReadPaths reads what kubectl's -f names: files, patterns, Stdin, and the .yaml, .yml and .json files of directories.
// A file that is named twice is read once.
func ReadPaths(paths []string, recursive bool, stdin io.Reader) ([]Document, error) {
	var documents []Document
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := filesOf(path, recursive)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if seen[filepath.Clean(file)] {
				continue
			}
			seen[filepath.Clean(file)] = true
			more, err := readFile(file, stdin)
			if err != nil {
				return nil, err
			}
			documents = append(documents, more...)
		}
	}
	return documents, nil
}

func readFile(path string, stdin io.Reader) ([]Document, error) {
	if path == Stdin {
		return Read("standard input", stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(path, file)
}

func filesOf(path string, recursive bool) ([]string, error) {
	if path == Stdin {
		return []string{path}, nil
	}
	if strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://") {
		return nil, errors.New("-f takes no URL: download the file, or pipe it to -f -")
	}
	matches := []string{path}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if matches, _ = filepath.Glob(path); len(matches) == 0 {
			return nil, fmt.Errorf("%s does not exist", path)
		}
	}
	var files []string
	for _, match := range matches {
		info, err := os.Stat(match)
		if err != nil {
			return nil, err
		}
		found := []string{match}
		if info.IsDir() {
			if found, err = filesIn(match, recursive); err != nil {
				return nil, err
			}
		}
		files = append(files, found...)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no file that ends in %s (-R looks in its subdirectories too)", path, strings.Join(resource.FileExtensions, ", "))
	}
	return files, nil
}

func filesIn(dir string, recursive bool) (files []string, err error) {
	// The separator makes the walk follow dir itself, if that is a link.
	root := dir + string(filepath.Separator)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == root:
			return err
		case entry.IsDir() && !recursive:
			return filepath.SkipDir
		case !entry.IsDir() && slices.Contains(resource.FileExtensions, strings.ToLower(filepath.Ext(path))):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}
