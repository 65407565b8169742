package worker

import (
	_ "github.com/cilium/ebpf/rlimit"
	_ "github.com/containerd/cgroups/v3/cgroup2"
	_ "github.com/containerd/containerd"
	_ "github.com/containerd/containerd/pkg/cri/config"
	_ "github.com/containerd/containerd/platforms"
	_ "github.com/containerd/containerd/reference/docker"
	_ "github.com/containerd/containerd/services/server/config"
	_ "github.com/opencontainers/runtime-spec/specs-go"
	_ "github.com/vishvananda/netlink"
)
