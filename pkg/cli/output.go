package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"
)

// outputFormat is the -o flag of a command that reads. Empty means text.
type outputFormat string

func (o *outputFormat) String() string { return string(*o) }
func (o *outputFormat) Type() string   { return "json|yaml" }

func (o *outputFormat) Set(value string) error {
	if value != "json" && value != "yaml" {
		return fmt.Errorf("%q is neither json nor yaml", value)
	}
	*o = outputFormat(value)
	return nil
}

func (o *outputFormat) addTo(command *cobra.Command) {
	command.Flags().VarP(o, "output", "o", "Print for scripts, in this format")
}

// printData prints a value in a format for scripts.
func (e *env) printData(format outputFormat, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if format == "yaml" {
		data, err = yaml.Marshal(value)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(e.Out, strings.TrimSuffix(string(data), "\n"))
	return err
}

// printTable prints rows in columns, the first row being their heads.
func (e *env) printTable(rows [][]string) error {
	table := printers.GetNewTabWriter(e.Out)
	for _, row := range rows {
		for i := range row {
			row[i] = plain(row[i])
		}
		if _, err := fmt.Fprintln(table, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

// plain keeps text that a cluster or a template wrote from steering the terminal or breaking a line.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
