package app

import (
	_ "github.com/go-logr/logr/testr"
	_ "github.com/google/go-cmp/cmp"
	_ "github.com/google/go-cmp/cmp/cmpopts"
	_ "github.com/sirupsen/logrus/hooks/test"
	_ "github.com/stretchr/testify/assert"
	_ "github.com/stretchr/testify/mock"
	_ "github.com/stretchr/testify/require"
	_ "github.com/stretchr/testify/suite"
	_ "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/fake"
	_ "k8s.io/client-go/discovery/fake"
	_ "k8s.io/client-go/dynamic/fake"
	_ "k8s.io/client-go/kubernetes/fake"
	_ "k8s.io/client-go/kubernetes/typed/coordination/v1/fake"
	_ "k8s.io/client-go/kubernetes/typed/core/v1/fake"
	_ "k8s.io/client-go/rest/fake"
	_ "k8s.io/client-go/testing"
	_ "sigs.k8s.io/controller-runtime/pkg/client/fake"
)
