package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	inventoryName   = ".sandbox"
	inventoryFormat = "wheelwright-sandbox v1"
)

// directory is a place that may also hold a user's files. Its inventory lists the paths that are the sandbox's, which
// alone the next run removes, and is locked while a sandbox runs there.
type directory struct {
	path      string
	inventory *os.File
}

func openDirectory(path string) (*directory, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	inventory, err := os.OpenFile(filepath.Join(path, inventoryName), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	d := &directory{path: path, inventory: inventory}
	if err := d.takeOver(); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func (d *directory) takeOver() error {
	if err := syscall.Flock(int(d.inventory.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return fmt.Errorf("another sandbox is running in %s: %w", d.path, err)
	}
	content, err := io.ReadAll(d.inventory)
	if err != nil {
		return err
	}
	format, names, _ := strings.Cut(string(content), "\n")
	if len(content) > 0 && format != inventoryFormat {
		return fmt.Errorf("%s is not in format %q; choose another directory", d.inventory.Name(), inventoryFormat)
	}
	for name := range strings.SplitSeq(names, "\n") {
		if !filepath.IsLocal(name) {
			continue
		}
		if err := os.RemoveAll(filepath.Join(d.path, name)); err != nil {
			return err
		}
	}
	if err := d.inventory.Truncate(0); err != nil {
		return err
	}
	_, err = fmt.Fprintln(d.inventory, inventoryFormat)
	return err
}

// claim records that a new file or directory is the sandbox's, and returns its path.
func (d *directory) claim(name string) (string, error) {
	path := filepath.Join(d.path, name)
	switch _, err := os.Lstat(path); {
	case err == nil:
		return "", fmt.Errorf("%s already exists, and the sandbox overwrites nothing; move it or choose another directory", path)
	case !errors.Is(err, fs.ErrNotExist):
		return "", err
	}
	if _, err := fmt.Fprintln(d.inventory, name); err != nil {
		return "", err
	}
	return path, os.MkdirAll(filepath.Dir(path), 0o700)
}

func (d *directory) close() { _ = d.inventory.Close() }
