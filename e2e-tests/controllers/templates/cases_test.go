// Package templates checks cases.json against Go's templates and Sprig. The CLI's tests check it against the CLI.
package templates

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"reflect"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

//go:embed cases.json
var table []byte

func TestEachCaseGivesItsValue(t *testing.T) {
	var file struct {
		Variables map[string]any
		Cases     []struct {
			Template string
			Value    any
		}
	}
	if err := json.Unmarshal(table, &file); err != nil || len(file.Cases) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, c := range file.Cases {
		var text bytes.Buffer
		var value any
		err := template.Must(template.New("").Funcs(sprig.HermeticTxtFuncMap()).Parse(c.Template)).Execute(&text, file.Variables)
		if err == nil {
			err = yaml.Unmarshal(text.Bytes(), &value)
		}
		if err != nil || !reflect.DeepEqual(value, c.Value) {
			t.Errorf("%s gives %#v (%v), not %#v", c.Template, value, err, c.Value)
		}
	}
}
