package ctr

import (
	_ "github.com/containerd/containerd/cmd/ctr/app"
)
