package npm_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
)

// startVerdaccio starts the real registry on loopback, logs in to it, and returns its URL.
func startVerdaccio(t *testing.T) string {
	marker := published.Fetched(t, "verdaccio 6.8.0", ".done", func(dir string) {
		cmd := exec.CommandContext(t.Context(), testkit.Need(t, "npm"),
			"install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", dir, "verdaccio@6.8.0")
		testkit.Exec(t, cmd).Want(t, 0)
	})
	program := filepath.Join(filepath.Dir(marker), "node_modules", ".bin", "verdaccio")
	dir := testkit.Write(t, t.TempDir(), map[string]string{"config.yaml": `
storage: ./storage
auth: {htpasswd: {file: ./users}}
max_body_size: 100mb
packages: {'**': {access: $all, publish: $authenticated}}
`})
	address := "http://" + testkit.Daemon(t, func(port string) *exec.Cmd {
		return exec.CommandContext(t.Context(), program, "-c", filepath.Join(dir, "config.yaml"), "-l", "127.0.0.1:"+port)
	})
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPut, address+"/-/user/org.couchdb.user:releaser",
		strings.NewReader(`{"name": "releaser", "password": "`+token+`"}`))
	must(t, err)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	var login struct{ Token string }
	must(t, json.NewDecoder(resp.Body).Decode(&login))
	t.Setenv("NPM_TOKEN", login.Token)
	return address
}

func TestTheRealNodeLlamaCppGeneratesText(t *testing.T) {
	testkit.Only(t, os.Getenv("GGMLPACK_TEST_MODEL") != "", "set GGMLPACK_TEST_MODEL to a language model")
	config := filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{"c.yaml": "chooser: true"}), "c.yaml")
	dist := testkit.Release(t, "--config", config, "linux-x64/cpu/x64", "linux-x64/rpc/haswell")
	registry := startVerdaccio(t)
	said := testkit.Ggmlpack(t, "publish", dist, "npm+"+registry, "--prefix", "@team/app",
		"--layout", "node-llama-cpp@3.22.3").Want(t, 0, `"overrides": {`).Stderr
	overrides := said[strings.Index(said, `"overrides"`) : strings.Index(said, "\n}")+2]
	project := install(t, `{"dependencies": {"node-llama-cpp": "3.22.3", "@team/app": "1.1.1"}, `+overrides+`}`,
		"--@team:registry="+registry, "--prefer-offline")
	runNode(t, project, `import {getLlama, LlamaCompletion} from "node-llama-cpp";
		import fs from "node:fs";
		const llama = await getLlama({build: "never", maxThreads: 1});
		const model = await llama.loadModel({modelPath: process.env.GGMLPACK_TEST_MODEL});
		const context = await model.createContext({contextSize: 256});
		const completion = new LlamaCompletion({contextSequence: context.getSequence()});
		console.log(await completion.generateCompletion("The capital of France is", {maxTokens: 4, temperature: 0}));
		console.log(fs.readFileSync("/proc/self/maps", "utf8"));
		await llama.dispose();`,
	).Want(t, 0, "Paris", "bins/linux-x64/libggml-base.so.1")
	runNode(t, project, `import {plan, nodeLlamaCppGpu} from "@team/app";
		console.log((await plan()).chosen.join(), await nodeLlamaCppGpu());`, "GGMLPACK_BACKEND=rpc",
	).Want(t, 0, "rpc,cpu false")
}
