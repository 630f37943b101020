package git

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

const (
	maxLinks     = 16
	maxLinkBytes = 4096
)

// Why a path of a checkout cannot be read.
var (
	ErrLeaves    = errors.New("leaves the checkout")
	ErrSubmodule = errors.New("is a submodule, which the hub does not fetch")
	errLinkLoop  = fmt.Errorf("goes through more than %d symbolic links", maxLinks)
)

// Checkout is a commit's files as an fs.FS. It follows symbolic links for as long as they stay inside it.
type Checkout struct{ root *node }

// node is its own fs.FileInfo.
type node struct {
	name     string
	mode     fs.FileMode
	parent   *node
	children []*node
	blob     plumbing.EncodedObject
}

func (n *node) Name() string       { return n.name }
func (n *node) Mode() fs.FileMode  { return n.mode }
func (n *node) ModTime() time.Time { return time.Time{} }
func (n *node) IsDir() bool        { return n.mode.IsDir() }
func (n *node) Sys() any           { return nil }

func (n *node) Size() int64 {
	if n.blob == nil {
		return 0
	}
	return n.blob.Size()
}

func checkOut(objects storer.EncodedObjectStorer, tree plumbing.Hash) (*Checkout, error) {
	root, left := &node{name: ".", mode: fs.ModeDir | 0o755}, MaxFiles
	return &Checkout{root}, root.fill(objects, tree, MaxDepth, &left)
}

// fill counts a tree each time that it is used: a few small ones can stand for billions of files.
func (n *node) fill(objects storer.EncodedObjectStorer, hash plumbing.Hash, depth int, left *int) error {
	tree, err := object.GetTree(objects, hash)
	if err != nil {
		return fmt.Errorf("reading the directory %q: %w", n.name, err)
	}
	if *left -= len(tree.Entries); *left < 0 {
		return &LimitError{"the commit", fmt.Sprint(MaxFiles, " files")}
	}
	if depth < 0 {
		return &LimitError{"the nesting of directories", fmt.Sprint(MaxDepth)}
	}
	for _, entry := range tree.Entries {
		child := &node{name: entry.Name, mode: 0o644, parent: n}
		switch entry.Mode {
		case filemode.Dir:
			child.mode = fs.ModeDir | 0o755
			err = child.fill(objects, entry.Hash, depth-1, left)
		case filemode.Submodule:
			child.mode = fs.ModeIrregular
		case filemode.Symlink:
			child.mode = fs.ModeSymlink
			fallthrough
		default:
			child.blob, err = objects.EncodedObject(plumbing.BlobObject, entry.Hash)
		}
		if err != nil {
			return err
		}
		n.children = append(n.children, child)
	}
	slices.SortFunc(n.children, func(a, b *node) int { return strings.Compare(a.name, b.name) })
	for i, child := range n.children {
		if slices.Contains([]string{"", ".", ".."}, child.name) || strings.Contains(child.name, "/") || i > 0 && child.name == n.children[i-1].name {
			return fmt.Errorf("the directory %q has an entry %q, which Git itself would not check out", n.name, child.name)
		}
	}
	return nil
}

// resolve follows a path from a directory.
func (n *node) resolve(path string, links *int) (*node, error) {
	for name := range strings.SplitSeq(path, "/") {
		i, found := slices.BinarySearchFunc(n.children, name, func(child *node, name string) int { return strings.Compare(child.name, name) })
		switch {
		case n.IsDir() && (name == "" || name == "."):
		case n.IsDir() && name == "..":
			if n = n.parent; n == nil {
				return nil, ErrLeaves
			}
		case !found:
			return nil, fs.ErrNotExist
		default:
			var err error
			if n, err = n.children[i].follow(links); err != nil {
				return nil, err
			}
		}
	}
	return n, nil
}

func (n *node) follow(links *int) (*node, error) {
	switch n.mode {
	case fs.ModeIrregular:
		return nil, ErrSubmodule
	case fs.ModeSymlink:
	default:
		return n, nil
	}
	if *links++; *links > maxLinks {
		return nil, errLinkLoop
	}
	content, err := n.blob.Reader()
	if err != nil {
		return nil, err
	}
	target, err := io.ReadAll(io.LimitReader(content, maxLinkBytes))
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(string(target), "/") {
		return nil, ErrLeaves
	}
	return n.parent.resolve(string(target), links)
}

// Open opens a file or a directory.
func (c *Checkout) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	n, err := c.root.resolve(name, new(0))
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	opened := &file{info: *n, unread: n.children}
	opened.info.name = name[strings.LastIndex(name, "/")+1:]
	if !n.IsDir() {
		opened.content, err = n.blob.Reader()
	}
	return opened, err
}

type file struct {
	info    node
	content io.Reader
	unread  []*node
}

func (f *file) Stat() (fs.FileInfo, error) { return &f.info, nil }
func (f *file) Close() error               { return nil }

func (f *file) Read(p []byte) (int, error) {
	if f.info.IsDir() {
		return 0, &fs.PathError{Op: "read", Path: f.info.name, Err: errors.New("is a directory")}
	}
	return f.content.Read(p)
}

func (f *file) ReadDir(n int) ([]fs.DirEntry, error) {
	switch {
	case !f.info.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: f.info.name, Err: errors.New("is not a directory")}
	case n > 0 && len(f.unread) == 0:
		return nil, io.EOF
	case n <= 0 || n > len(f.unread):
		n = len(f.unread)
	}
	entries := make([]fs.DirEntry, n)
	for i := range entries {
		entries[i] = fs.FileInfoToDirEntry(f.unread[i])
	}
	f.unread = f.unread[n:]
	return entries, nil
}
