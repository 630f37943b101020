package manifest

import (
	"bytes"
	"fmt"
	"io"
)

// Text returns a file as UTF-8 in which every line ends with a line feed.
func Text(name string, r io.Reader) ([]byte, error) {
	text, err := readText(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

// CheckSyntax finds in YAML or JSON of any content what Read would, for a file that another parser is to read.
func CheckSyntax(name string, text []byte) error {
	_, err := readParts(name, bytes.NewReader(text))
	return err
}
