// Command controllers runs Cluster API's own controllers and webhooks for the restore drill:
// core, kubeadm control plane and kubeadm bootstrap, beside a small infrastructure provider.
// It installs their CRDs and webhook configurations first, and listens on loopback only.
// With -guests it runs none of them, and boots the servers that a real provider reports.
package main

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"sigs.k8s.io/cluster-api/feature"
)

const loopback = "127.0.0.1"

type options struct {
	source      string
	certDir     string
	cloudDir    string
	webhookPort int
	etcd        string
	guests      bool
}

func main() {
	var opts options
	flag.StringVar(&opts.source, "source", "", "folder of the cluster-api module, for its CRDs and webhook manifests")
	flag.StringVar(&opts.certDir, "cert-dir", "", "folder with ca.crt, tls.crt and tls.key")
	flag.StringVar(&opts.cloudDir, "cloud-dir", "", "folder of the servers and networks, which management clusters share")
	flag.IntVar(&opts.webhookPort, "webhook-port", 0, "loopback port to serve the webhooks on")
	flag.StringVar(&opts.etcd, "etcd", "etcd", "the etcd program that control plane servers run")
	flag.BoolVar(&opts.guests, "guests", false, "only boot the servers that a real provider reports")
	flag.Parse()
	ctrl.SetLogger(zap.New())

	if err := run(ctrl.SetupSignalHandler(), opts); err != nil {
		fmt.Fprintln(os.Stderr, "controllers:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, opts options) error {
	if err := feature.MutableGates.Set("ClusterTopology=true,MachineTaintPropagation=true"); err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	scheme, err := newScheme()
	if err != nil {
		return err
	}

	kubelet, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return err
	}
	servers := &cloud{
		folder:      filepath.Join(opts.cloudDir, "servers"),
		etcdProgram: opts.etcd,
		kubeletPort: int32(kubelet.Addr().(*net.TCPAddr).Port),
	}
	stopped := make(chan error)
	go func() { stopped <- servers.serveKubelet(kubelet, opts.certDir) }()
	if opts.guests {
		management, err := client.New(config, client.Options{Scheme: scheme})
		if err != nil {
			return err
		}
		go func() { stopped <- bootGuests(ctx, management, servers) }()
		return <-stopped
	}

	if err := install(ctx, config, scheme, opts); err != nil {
		return err
	}
	server := webhook.NewServer(webhook.Options{Host: loopback, Port: opts.webhookPort, CertDir: opts.certDir})
	var managers []manager.Manager
	for _, p := range providers {
		mgr, err := p.newManager(ctx, config, scheme, sharedServer{server}, servers)
		if err != nil {
			return fmt.Errorf("setting up %s: %w", p.name, err)
		}
		managers = append(managers, mgr)
	}
	go func() { stopped <- server.Start(ctx) }()
	for _, mgr := range managers {
		go func() { stopped <- mgr.Start(ctx) }()
	}
	return <-stopped
}

// sharedServer lets several managers register on one webhook server that run starts once.
type sharedServer struct{ webhook.Server }

func (sharedServer) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}
