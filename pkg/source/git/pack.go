package git

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"
)

// unpack measures a pack before it keeps any of it.
func unpack(pack []byte) (*memory.Storage, error) {
	objects := memory.NewStorage()
	err := measure(pack)
	if err == nil {
		err = packfile.UpdateObjectStorage(objects, bytes.NewReader(pack))
	}
	if _, over := errors.AsType[*LimitError](err); err != nil && !over {
		err = fmt.Errorf("the download is damaged: %w", err)
	}
	return objects, err
}

// measure relies on the sizes that the pack states, since go-git refuses an object or a delta that goes past its own.
func measure(pack []byte) error {
	scanner := packfile.NewScanner(bytes.NewReader(pack))
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	if count > MaxFiles {
		return &LimitError{"the download", fmt.Sprint(MaxFiles, " objects")}
	}
	left := uint64(MaxUnpackedBytes)
	spend := func(size uint64) error {
		if size > left {
			return overMiB("what the download unpacks to", MaxUnpackedBytes)
		}
		left -= size
		return nil
	}
	var delta bytes.Buffer
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		if err := spend(uint64(header.Length)); err != nil {
			return err
		}
		into := io.Discard
		if delta.Reset(); header.Type.IsDelta() {
			into = &delta
		}
		if _, _, err := scanner.NextObject(into); err != nil {
			return err
		}
		if header.Type.IsDelta() {
			// A delta begins with the sizes of its base and its result.
			_, baseErr := binary.ReadUvarint(&delta)
			result, resultErr := binary.ReadUvarint(&delta)
			if err := errors.Join(baseErr, resultErr, spend(result)); err != nil {
				return err
			}
		}
	}
	return nil
}
