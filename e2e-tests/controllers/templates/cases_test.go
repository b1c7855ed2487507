// Package templates checks cases.json against Go's templates and Sprig. The CLI's tests check it against the CLI.
package templates

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

//go:embed cases.json
var casesFile []byte

type table struct {
	Variables map[string]any
	Cases     []struct {
		Template string
		Value    any
	}
	Failures []string
	LeftOut  []string
}

func read(t *testing.T) table {
	var found table
	if err := json.Unmarshal(casesFile, &found); err != nil || len(found.Cases) == 0 {
		t.Fatal("no cases:", err)
	}
	return found
}

func execute(source string, variables map[string]any) ([]byte, error) {
	var text bytes.Buffer
	err := template.Must(template.New("").Funcs(sprig.HermeticTxtFuncMap()).Parse(source)).Execute(&text, variables)
	return text.Bytes(), err
}

func TestEachCaseGivesItsValue(t *testing.T) {
	file := read(t)
	for _, c := range file.Cases {
		var value any
		text, err := execute(c.Template, file.Variables)
		if err == nil {
			err = yaml.Unmarshal(text, &value)
		}
		if err != nil || !reflect.DeepEqual(value, c.Value) {
			t.Errorf("%s gives %#v (%v), not %#v", c.Template, value, err, c.Value)
		}
	}
}

func TestEachFailureFails(t *testing.T) {
	file := read(t)
	for _, source := range file.Failures {
		if text, err := execute(source, file.Variables); err == nil {
			t.Errorf("%s gives %q", source, text)
		}
	}
}

func TestEachFunctionIsInACaseOrLeftOut(t *testing.T) {
	file := read(t)
	sources := file.Failures
	for _, c := range file.Cases {
		sources = append(sources, c.Template)
	}
	for name := range sprig.HermeticTxtFuncMap() {
		call := regexp.MustCompile(`(\{\{ |\(|\| )` + name + `[ )]`)
		if slices.ContainsFunc(sources, call.MatchString) == slices.Contains(file.LeftOut, name) {
			t.Errorf("%s has to be either in a case or left out", name)
		}
	}
}
