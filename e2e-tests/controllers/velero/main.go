// Command velero is Velero's own server, with an object store in a folder.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
	v1crds "github.com/vmware-tanzu/velero/config/crd/v1/crds"
	v2crds "github.com/vmware-tanzu/velero/config/crd/v2alpha1/crds"
	"github.com/vmware-tanzu/velero/pkg/client"
	"github.com/vmware-tanzu/velero/pkg/cmd/server"
	"github.com/vmware-tanzu/velero/pkg/cmd/server/plugin"
	"github.com/vmware-tanzu/velero/pkg/plugin/framework"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func main() {
	// Velero starts each program in its --plugin-dir, where the drill links this one under another name.
	if filepath.Base(os.Args[0]) == "folder-store" {
		newStore := func(logrus.FieldLogger) (any, error) { return &folderStore{}, nil }
		framework.NewServer().RegisterObjectStore("capi-guard.test/folder", newStore).Serve()
		return
	}
	// Velero has no flag for its manager's metrics, which would listen on every interface.
	metrics.DefaultBindAddress = "0"

	factory := client.NewFactory("velero", client.VeleroConfig{})
	root := &cobra.Command{Use: "velero", SilenceUsage: true}
	factory.BindFlags(root.PersistentFlags())
	root.AddCommand(server.NewCommand(factory), plugin.NewCommand(factory), &cobra.Command{
		Use: "install-crds",
		RunE: func(*cobra.Command, []string) error {
			config, err := factory.ClientConfig()
			if err != nil {
				return err
			}
			_, err = envtest.InstallCRDs(config, envtest.CRDInstallOptions{CRDs: slices.Concat(v1crds.CRDs, v2crds.CRDs)})
			return err
		},
	})
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "velero:", err)
		os.Exit(1)
	}
}
