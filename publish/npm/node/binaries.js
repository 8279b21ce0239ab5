// Stands in for one of node-llama-cpp's own packages of binaries.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

/** @type {{peerDependencies: Record<string, string>}} */
const manifest = JSON.parse(fs.readFileSync(path.join(__dirname, "package.json"), "utf8"));

/** node-llama-cpp takes the binaries only if packageVersion is its own. */
function getBinsDir() {
  return { binsDir: path.join(__dirname, "bins"), packageVersion: manifest.peerDependencies["node-llama-cpp"] };
}

module.exports = { getBinsDir };
