package jobs

import (
	"cmp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/projects/bindings"
	"github.com/ggmlpack/ggmlpack/publish/npm"
)

const nodeLlamaCpp = "node-llama-cpp"

// readLayout takes the value of --layout for packages. The layout for node-llama-cpp is for one of its versions,
// which the configuration's binding names unless the value does.
func (s *settings) readLayout(layout string) (err error) {
	if !strings.HasPrefix(strings.ToLower(layout), nodeLlamaCpp) {
		s.llamaSharp, err = forLLamaSharp(layout)
		return err
	}
	binding, err := bindings.Parse(layout)
	if err != nil {
		return fault.Inputf("--layout: %w", err)
	}
	s.nodeLlamaCpp = cmp.Or(binding.Version, s.configuredNodeLlamaCpp())
	if s.nodeLlamaCpp == "" {
		return fault.Inputf("%[1]s takes only the binaries of its own version; name it, as in --layout %[1]s@3.22.3",
			nodeLlamaCpp)
	}
	return nil
}

func (s *settings) configuredNodeLlamaCpp() string {
	if s.config.Binding.Name != nodeLlamaCpp {
		return ""
	}
	return s.config.Binding.Version
}

func npmMetadata(s settings) npm.Metadata {
	stated := s.config.NPM
	return npm.Metadata{
		Name:         cmp.Or(s.prefix, stated.Name),
		Authors:      strings.Join(stated.Authors, ", "),
		Description:  stated.Description,
		Repository:   stated.Repository,
		Public:       stated.Public,
		NodeLlamaCpp: cmp.Or(s.nodeLlamaCpp, s.configuredNodeLlamaCpp()),
	}
}
