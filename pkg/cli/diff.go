package cli

import (
	"slices"
	"strings"
	"time"

	linediff "github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

const (
	// contextLines are shown on each side of a changed line.
	contextLines = 3
	// alignFor bounds the search for the fewest changed lines of one value. The diff is right either way.
	alignFor = time.Second
)

var opWords = map[v1alpha1.ChangeOp]string{
	v1alpha1.OpCreate:   "create",
	v1alpha1.OpUpdate:   "update",
	v1alpha1.OpDelete:   "delete",
	v1alpha1.OpTrack:    "start using",
	v1alpha1.OpForget:   "stop using",
	adminv1alpha1.OpPin: "pin an earlier",
}

func heading(d adminv1alpha1.ObjectDiff) string {
	word, known := opWords[d.Op]
	if !known {
		word = string(d.Op)
	}
	if d.Replaces != "" {
		return word + " " + d.String() + ", in place of " + d.Replaces
	}
	return word + " " + d.String()
}

func (e *env) printDiff(objects []adminv1alpha1.ObjectDiff) {
	for _, d := range objects {
		e.printLine(bold, "%s", heading(d))
		for _, field := range d.Fields {
			if field.Path != "" {
				e.printLine(cyan, "  %s", field.Path)
			}
			e.printValues(field.Before, field.After)
		}
	}
}

func (e *env) printValues(before, after string) {
	var chunks []diffmatchpatch.Diff
	if before, after = terminated(before), terminated(after); before == after {
		// Two secret values look alike once they are hidden.
		chunks = []diffmatchpatch.Diff{{Type: diffmatchpatch.DiffDelete, Text: before}, {Type: diffmatchpatch.DiffInsert, Text: after}}
	} else {
		chunks = linediff.DoWithTimeout(before, after, alignFor)
	}
	for i, chunk := range chunks {
		lines := slices.Collect(strings.Lines(chunk.Text))
		switch chunk.Type {
		case diffmatchpatch.DiffDelete:
			e.printLines(red, "-", lines)
		case diffmatchpatch.DiffInsert:
			e.printLines(green, "+", lines)
		default:
			e.printContext(lines, i > 0, i < len(chunks)-1)
		}
	}
}

func terminated(value string) string {
	if value == "" || strings.HasSuffix(value, "\n") {
		return value
	}
	return value + "\n"
}

func (e *env) printContext(lines []string, afterChange, beforeChange bool) {
	var head, tail int
	if afterChange {
		head = contextLines
	}
	if beforeChange {
		tail = contextLines
	}
	if skipped := len(lines) - head - tail; skipped > 1 {
		e.printLines("", " ", lines[:head])
		e.printLine(cyan, "    … %d lines", skipped)
		lines = lines[head+skipped:]
	}
	e.printLines("", " ", lines)
}

func (e *env) printLines(s style, mark string, lines []string) {
	for _, line := range lines {
		e.printLine(s, "%s   %s", mark, strings.TrimSuffix(line, "\n"))
	}
}
