package sharing_test

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/cache/sharing"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

func TestTheRightToPushIsTriedOnConnecting(t *testing.T) {
	server := standin.Registry(t)
	connect := func(password string) error {
		standin.Login(t, server.Host, password)
		_, err := sharing.Connect(t.Context(), "oci://"+server.Host+"/cache", true, t.Logf)
		return err
	}
	testkit.WantError(t, connect("wrong"), "cannot push to "+server.Host+"/cache")
	if err := connect(standin.Password); err != nil {
		t.Error(err)
	}
}
