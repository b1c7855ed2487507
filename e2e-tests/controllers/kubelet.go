package main

import (
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// serveKubelet stands in for every server's kubelet. Its one job is to forward ports of static Pods,
// which is how the control plane controller reaches etcd and reads the API server's certificate.
func (c *cloud) serveKubelet(listener net.Listener, certDir string) error {
	routes := http.NewServeMux()
	routes.HandleFunc("/portForward/kube-system/{pod}", func(w http.ResponseWriter, r *http.Request) {
		address := c.addressOf(r.PathValue("pod"))
		if address == "" {
			http.NotFound(w, r)
			return
		}
		if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
			return
		}
		connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
			if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeData {
				go forward(stream, replied, address)
			}
			return nil
		})
		if connection != nil {
			<-connection.CloseChan()
			connection.Close()
		}
	})
	return http.ServeTLS(listener, routes, filepath.Join(certDir, "tls.crt"), filepath.Join(certDir, "tls.key"))
}

func (c *cloud) addressOf(pod string) string {
	if found := c.find(strings.TrimPrefix(pod, "etcd-")); found != nil && found.etcd != nil {
		return found.etcd.secure
	}
	if found := c.find(strings.TrimPrefix(pod, "kube-apiserver-")); found != nil {
		return found.apiServer
	}
	return ""
}

func forward(stream httpstream.Stream, replied <-chan struct{}, address string) {
	<-replied
	defer stream.Close()
	pod, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(pod, stream)
		pod.Close()
	}()
	_, _ = io.Copy(stream, pod)
}
