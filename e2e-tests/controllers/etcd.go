package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

// An etcdMember is a real etcd process, which the control plane controller inspects and removes
// as it would any other. The workload cluster's API server keeps its data in another etcd.
type etcdMember struct {
	// The controller comes through the kubelet to the first, with TLS. Joining members use the second.
	secure, plain string
	process       *exec.Cmd
	exited        chan struct{}
}

// startEtcd starts a new cluster, or joins that of the running members, as kubeadm does.
// When the process ends, which it does once it is removed, the file etcd-stopped appears in the folder.
func startEtcd(ctx context.Context, program string, order serverOrder, folder string, running []*etcdMember) (*etcdMember, error) {
	addresses, err := reserveAddresses(3)
	if err != nil {
		return nil, err
	}
	member := &etcdMember{secure: addresses[0], plain: "http://" + addresses[1], exited: make(chan struct{})}
	peerURL := "http://" + addresses[2]
	peers, state := []string{order.name + "=" + peerURL}, "new"
	if len(running) > 0 {
		others, err := announce(ctx, running, peerURL)
		if err != nil {
			return nil, err
		}
		peers, state = append(peers, others...), "existing"
	}

	for name, content := range order.etcdAuthority {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	log, err := os.Create(filepath.Join(folder, "etcd.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	member.process = exec.Command(program,
		"--name", order.name, "--data-dir", "data", "--unsafe-no-fsync", "--strict-reconfig-check=false",
		"--heartbeat-interval", "300", "--election-timeout", "3000", "--enable-grpc-gateway=false",
		"--listen-client-urls", "https://"+member.secure+","+member.plain, "--advertise-client-urls", member.plain,
		"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL,
		"--initial-cluster", strings.Join(peers, ","), "--initial-cluster-state", state,
		// The controller does not check the serving certificate, so the CA's own will do.
		"--cert-file", "tls.crt", "--key-file", "tls.key", "--trusted-ca-file", "tls.crt", "--client-cert-auth",
	)
	member.process.Dir, member.process.Stderr = folder, log
	member.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := member.process.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = member.process.Wait()
		_ = os.WriteFile(filepath.Join(folder, "etcd-stopped"), nil, 0o600)
		close(member.exited)
	}()
	return member, nil
}

// announce adds a member to the cluster, and returns the others as --initial-cluster names them.
func announce(ctx context.Context, running []*etcdMember, peerURL string) (others []string, err error) {
	config := clientv3.Config{Logger: zap.NewNop()}
	for _, member := range running {
		config.Endpoints = append(config.Endpoints, member.plain)
	}
	etcd, err := clientv3.New(config)
	if err != nil {
		return nil, err
	}
	defer etcd.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	added, err := etcd.MemberAdd(ctx, []string{peerURL})
	if err != nil {
		return nil, fmt.Errorf("adding an etcd member: %w", err)
	}
	for _, member := range added.Members {
		if member.ID != added.Member.ID {
			others = append(others, member.Name+"="+member.PeerURLs[0])
		}
	}
	return others, nil
}

func (m *etcdMember) isRunning() bool {
	select {
	case <-m.exited:
		return false
	default:
		return true
	}
}

func (m *etcdMember) stop() {
	_ = m.process.Process.Kill()
	<-m.exited
}

// reserveAddresses returns loopback addresses that the kernel gives to nobody else while this
// process runs. Their sockets are bound and do not listen, so etcd can still listen on them.
func reserveAddresses(count int) ([]string, error) {
	var addresses []string
	for range count {
		socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		if err != nil {
			return nil, err
		}
		if err := syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
			return nil, err
		}
		if err := syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
			return nil, err
		}
		bound, err := syscall.Getsockname(socket)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, fmt.Sprintf("%s:%d", loopback, bound.(*syscall.SockaddrInet4).Port))
	}
	return addresses, nil
}
