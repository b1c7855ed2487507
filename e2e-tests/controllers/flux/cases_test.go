// Package flux checks cases.yaml against Flux's own library. The CLI's tests check it against the CLI.
package flux

import (
	_ "embed"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"
)

//go:embed cases.yaml
var casesFile []byte

// A repository, the spec of a Kustomization, and the objects that it gives by their names.
type syncCase struct {
	Name    string
	Files   map[string]string
	Sources []map[string]any
	Spec    map[string]any
	Want    map[string]any
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The steps are those of kustomize-controller. Its client only has to hand out the sources.
func build(t *testing.T, c syncCase) map[string]any {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	for name, text := range c.Files {
		file := filepath.Join(root, name)
		must(0, os.MkdirAll(filepath.Dir(file), 0o700))
		must(0, os.WriteFile(file, []byte(text), 0o600))
	}
	var sources []client.Object
	for _, source := range c.Sources {
		sources = append(sources, &unstructured.Unstructured{Object: source})
	}
	cluster := fake.NewClientBuilder().WithObjects(sources...).Build()
	object := unstructured.Unstructured{Object: map[string]any{"spec": c.Spec}}
	object.SetNamespace("flux-system")

	folder := filepath.Join(root, c.Spec["path"].(string))
	must(kustomize.NewGenerator(root, object).WriteFile(folder))
	built := map[string]any{}
	for _, resource := range must(kustomize.SecureBuild(root, folder, false)).Resources() {
		if c.Spec["postBuild"] != nil {
			must(kustomize.SubstituteVariables(t.Context(), cluster, object, resource))
		}
		var value any
		must(0, yaml.Unmarshal(must(resource.AsYAML()), &value))
		built[resource.GetName()] = value
	}
	return built
}

func TestEachCaseGivesItsObjects(t *testing.T) {
	var file struct{ Cases []syncCase }
	if err := yaml.Unmarshal(casesFile, &file); err != nil || len(file.Cases) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, c := range file.Cases {
		if built := build(t, c); !reflect.DeepEqual(built, c.Want) {
			t.Errorf("%s gives\n%s", c.Name, must(yaml.Marshal(built)))
		}
	}
}
